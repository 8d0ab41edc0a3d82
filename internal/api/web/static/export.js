// Taking a result away: as a file, or as the curl line that would get it.

import { credentials } from "./api.js";
import { byId, element } from "./dom.js";
import { result } from "./job.js";

const format = byId("format", HTMLSelectElement);
const curl = byId("curl", HTMLElement);
const copy = byId("copy", HTMLButtonElement);

/** @type {Record<string, string>} */
const EXTENSIONS = { pdf: "ocr.pdf", text: "txt", markdown: "md", alto: "alto.xml" };

/** @type {{filename: string, fields: [string, string][]}} */
let request = { filename: "", fields: [] };

/** @returns {string} */
function outputName() {
  return `${request.filename.replace(/\.[^.]*$/, "")}.${EXTENSIONS[format.value] ?? format.value}`;
}

/**
 * @param {string} word
 * @returns {string} the word as a shell must be given it
 */
function quoted(word) {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Secrets are left to variables, so that the line can be shared. */
function showCommand() {
  // curl has its own quoting for a file name, in which ";" and "," would mean something.
  const name = /[;,"]/.test(request.filename) ? `"${request.filename.replace(/["\\]/g, "\\$&")}"` : request.filename;
  const words = ["curl", "-F", quoted(`file=@${name}`)];
  for (const [field, value] of [...request.fields, ["format", format.value]]) {
    if (field === "password") words.push('--form-string "password=$PDF_PASSWORD"');
    else words.push(/^[\w+,-]*$/.test(value) ? "-F" : "--form-string", quoted(`${field}=${value}`));
  }
  if (credentials().Authorization) words.push('-H "Authorization: Bearer $QUIRE_TOKEN"');
  words.push("-o", quoted(outputName()), quoted(new URL("v1/ocr", location.href).href));
  curl.textContent = words.join(" ");
  copy.textContent = "Copy";
}

/**
 * @param {string} filename
 * @param {[string, string][]} fields
 */
export function describeRequest(filename, fields) {
  request = { filename, fields };
  showCommand();
}

/**
 * @param {string} id
 * @returns {Promise<void>}
 */
export async function download(id) {
  const link = element("a", "");
  link.download = outputName();
  link.href = URL.createObjectURL(await result(id, format.value));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

format.addEventListener("change", showCommand);
copy.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(curl.textContent ?? "");
    copy.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages that are served over plain HTTP.
    getSelection()?.selectAllChildren(curl);
    copy.textContent = "Selected: copy it";
  }
});
