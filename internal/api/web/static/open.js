// The document that is open: its heading, its two views, and what can be done with it.

import { countDoubts, stopChecking } from "./check.js";
import { copy } from "./clipboard.js";
import { update } from "./documents.js";
import { byId, element, isTyping } from "./dom.js";
import { offerDownload } from "./download.js";
import { formatted } from "./formatted.js";
import { follow, result, shareDone, underWay } from "./jobs.js";
import { confirmErase } from "./list.js";
import { describeJob, explain } from "./messages.js";
import { describeFields } from "./options.js";
import { clearSearch, search } from "./search.js";
import { addPages, allText, clearPages } from "./viewer.js";

/** @import { Doc } from "./documents.js" */
/** @import { Job } from "./jobs.js" */

const name = byId("name", HTMLElement);
const progress = byId("progress", HTMLProgressElement);
const copyText = byId("copy-text", HTMLButtonElement);
const download = byId("download", HTMLButtonElement);
const panes = { pages: byId("pages", HTMLElement), formatted: byId("formatted", HTMLElement) };

/** @type {Doc | undefined} */
export let current;
let following = new AbortController();

export function close() {
  following.abort();
  following = new AbortController();
  current = undefined;
  stopChecking();
  clearPages();
  clearSearch();
  countDoubts();
  panes.formatted.replaceChildren();
  show("pages");
}

/**
 * @param {Doc} doc
 * @param {Job} first its job as it is known so far
 */
export async function open(doc, first) {
  current = doc;
  name.textContent = doc.name;
  name.focus();
  describe(doc, first);
  copyText.disabled = true; // until it would be all of the text
  for await (const { job, pages } of follow(first.id, following.signal)) {
    update(doc, job);
    describe(doc, job);
    search(addPages(job, pages));
    countDoubts();
  }
  copyText.disabled = download.disabled;
}

/**
 * @param {Doc} doc
 * @param {Job} job
 */
function describe(doc, job) {
  const state = byId("state", HTMLElement);
  state.textContent = [describeJob(job), describeFields(doc.fields)].filter(Boolean).join(" · ");
  state.classList.toggle("bad", Boolean(job.error || job.pages_unread));
  progress.value = shareDone(job);
  progress.hidden = !underWay(job);
  download.disabled = byId("show-formatted", HTMLButtonElement).disabled = job.status !== "done";
  byId("document", HTMLElement).classList.toggle("unfinished", download.disabled);
}

/** @param {string} chosen */
function show(chosen) {
  for (const [key, pane] of Object.entries(panes)) {
    pane.hidden = key !== chosen;
    byId(`show-${key}`, HTMLElement).ariaPressed = String(key === chosen);
  }
}

async function loadFormatted() {
  const { signal } = following;
  if (!current?.job || panes.formatted.querySelector("section")) return;
  panes.formatted.replaceChildren(element("p", "", "Formatting…"));
  try {
    if (current.job.members) throw new Error("A file with attachments has no formatted view. Download it as a web page instead.");
    const html = await (await result(current.job.id, { format: "html" }, signal)).text();
    if (!signal.aborted) panes.formatted.replaceChildren(formatted(html));
  } catch (error) {
    if (!signal.aborted) panes.formatted.replaceChildren(element("p", "bad", explain(error)));
  }
}

for (const key of Object.keys(panes)) byId(`show-${key}`, HTMLElement).addEventListener("click", () => show(key));
byId("show-formatted", HTMLElement).addEventListener("click", loadFormatted);
copyText.addEventListener("click", () => copy(copyText, { "text/plain": allText() }));
download.addEventListener("click", () => current && offerDownload([current]));
byId("erase", HTMLElement).addEventListener("click", () => current && confirmErase([current]));
document.addEventListener("keydown", (event) => {
  if (!current || event.key !== "a" || !(event.ctrlKey || event.metaKey) || isTyping(event)) return;
  event.preventDefault();
  getSelection()?.selectAllChildren(panes.pages.hidden ? panes.formatted : panes.pages);
});
