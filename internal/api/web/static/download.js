// The dialog that downloads one result, or several as a ZIP.

import { copy } from "./clipboard.js";
import { curlLine } from "./curl.js";
import { byId, counted, save, stem, whileBusy } from "./dom.js";
import { result, results } from "./jobs.js";
import { explain } from "./messages.js";

/** @import { Doc } from "./documents.js" */
/** @import { Fields } from "./jobs.js" */

const STORED = "quire.download";
/** @type {Record<string, string>} */
const EXTENSIONS = { pdf: "ocr.pdf", text: "txt", markdown: "md", alto: "alto.xml" };

const dialog = byId("download-dialog", HTMLDialogElement);
const form = byId("download-form", HTMLFormElement);
const format = byId("format", HTMLSelectElement);
const unlock = byId("unlock", HTMLInputElement);
const start = byId("start-download", HTMLButtonElement);
const problem = byId("download-problem", HTMLElement);
const curl = byId("curl", HTMLElement);

/** @type {Doc[]} */
let docs = [];
let downloading = new AbortController();

/**
 * @param {"signed" | "encrypted"} kind
 * @returns {boolean} whether a PDF is to be made of such a file
 */
function any(kind) {
  return format.value === "pdf" && docs.some(({ job }) => job?.[kind]);
}

/** @returns {Fields} */
function chosen() {
  return Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, value]) => value));
}

/** @returns {Fields} */
function fields() {
  if (format.value !== "pdf") return { format: format.value };
  return any("signed") ? { ...chosen(), invalidate_signatures: "true" } : chosen();
}

/** @returns {boolean} whether the results come as a ZIP */
function several() {
  return docs.length > 1 || Boolean(docs[0].job?.members);
}

/** @returns {string} */
function outputName() {
  return several() ? "quire-results.zip" : `${stem(docs[0].name)}.${EXTENSIONS[format.value] ?? format.value}`;
}

function draw() {
  byId("pdf-options", HTMLElement).hidden = format.value !== "pdf";
  byId("signed", HTMLElement).hidden = !any("signed");
  byId("locked", HTMLElement).hidden = !any("encrypted");
  const forbidden = any("encrypted") && "output_type" in fields() && !unlock.checked;
  problem.textContent = "An archive copy cannot be locked. Remove the password from the copy, or do without PDF/A.";
  problem.hidden = !forbidden;
  start.disabled = forbidden;
  start.textContent = any("signed") ? "Download without the signature" : "Download";
  curl.textContent = curlLine(docs[0].name, { ...docs[0].fields, ...fields() }, outputName());
}

/** @param {Doc[]} these */
export function offerDownload(these) {
  docs = these;
  const missing = docs.filter(({ job }) => job?.status !== "done").length;
  byId("download-title", HTMLElement).textContent = `Download ${docs.length > 1 ? `${docs.length} files as one ZIP` : docs[0].name}`;
  const note = `${counted(missing, "file")} will be left out, as not read or not finished.`;
  Object.assign(byId("left-out", HTMLElement), { hidden: !missing, textContent: note });
  byId("command", HTMLElement).hidden = several();
  unlock.checked = false; // it is asked anew each time
  draw();
  dialog.showModal();
}

async function download() {
  const { signal } = (downloading = new AbortController());
  const [ids, name] = [docs.flatMap(({ job }) => (job ? [job.id] : [])), outputName()];
  start.textContent = "Preparing the download…";
  try {
    save(await (several() ? results(ids, fields(), signal) : result(ids[0], fields(), signal)), name);
    dialog.close();
  } catch (error) {
    if (signal.aborted) return;
    draw();
    Object.assign(problem, { hidden: false, textContent: explain(error) });
  }
}

for (const [name, value] of Object.entries(JSON.parse(localStorage.getItem(STORED) ?? "{}"))) {
  const control = form.elements.namedItem(name);
  if (control instanceof HTMLInputElement) control.checked = true;
  else if (control instanceof HTMLSelectElement) control.value = value;
}
form.addEventListener("change", () => {
  localStorage.setItem(STORED, JSON.stringify(chosen()));
  draw();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  whileBusy(start, download);
});
dialog.addEventListener("close", () => downloading.abort());
byId("cancel-download", HTMLElement).addEventListener("click", () => dialog.close());
const copyCommand = byId("copy-command", HTMLButtonElement);
copyCommand.addEventListener("click", () => copy(copyCommand, { "text/plain": curl.textContent ?? "" }));
