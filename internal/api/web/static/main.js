// Ties the page together: takes a file, follows its job, and says what went wrong.

import { ApiError, call, useToken } from "./api.js";
import { byId, counted } from "./dom.js";
import { describeRequest, download } from "./export.js";
import { erase, follow, pageImage, submit } from "./job.js";
import { watchServer } from "./panel.js";
import { addPages, clearPages } from "./viewer.js";

/** @import { Job } from "./job.js" */
/** @typedef {{id: string, filename: string, fields: [string, string][]}} Open */

const start = byId("start", HTMLFormElement);
const picker = byId("file", HTMLInputElement);
const again = byId("again", HTMLButtonElement);
const signIn = byId("sign-in", HTMLFormElement);
const token = byId("token", HTMLInputElement);
const problem = byId("problem", HTMLElement);
const result = byId("result", HTMLElement);
const state = byId("state", HTMLElement);
const progress = byId("progress", HTMLProgressElement);
const downloadButton = byId("download", HTMLButtonElement);

// The open job is remembered for as long as the tab, so that a reload finds it again.
const OPEN = "quire.open";
let reading = new AbortController();
/** @type {File | null} */
let lastFile = null;

/** @returns {Open | null} */
function openJob() {
  return JSON.parse(sessionStorage.getItem(OPEN) ?? "null");
}

/** @param {unknown} error */
function report(error) {
  if (error instanceof ApiError && error.status === 401) {
    signIn.hidden = false;
    token.focus();
    if (!token.value) return;
  }
  problem.textContent = error instanceof Error ? error.message : String(error);
  problem.hidden = false;
  problem.scrollIntoView({ block: "nearest" });
  if (error instanceof ApiError && error.code === "password_required") byId("password", HTMLElement).focus();
}

/** Goes back to the start, and erases the open job from the server. */
function close() {
  const open = openJob();
  sessionStorage.removeItem(OPEN);
  if (open) erase(open.id).catch(() => {}); // if this fails, it expires
  reading.abort();
  reading = new AbortController();
  clearPages();
  result.hidden = problem.hidden = true;
  start.hidden = false;
  again.hidden = !lastFile;
  again.textContent = `Read ${lastFile?.name} again`;
}

/**
 * @param {string} filename
 * @param {[string, string][]} fields
 */
function showResult(filename, fields) {
  start.hidden = true;
  result.hidden = progress.hidden = false;
  downloadButton.disabled = true;
  describeRequest(filename, fields);
  const name = byId("name", HTMLElement);
  name.textContent = filename;
  name.focus();
}

/** @param {File | undefined | null} file */
async function read(file) {
  if (!file) return;
  lastFile = file;
  close();
  const { signal } = reading;
  /** @type {[string, string][]} */
  const fields = [];
  new FormData(start).forEach((value, name) => value && fields.push([name, String(value)]));
  showResult(file.name, fields);
  state.textContent = "Uploading";
  try {
    const { id } = await submit(file, fields, signal, (share) => (progress.value = share));
    const withoutSecrets = fields.map(([name, value]) => [name, name === "password" ? "" : value]);
    sessionStorage.setItem(OPEN, JSON.stringify({ id, filename: file.name, fields: withoutSecrets }));
    await watch(id, signal);
  } catch (error) {
    if (!signal.aborted) lose(error);
  }
}

/**
 * Says why a reading cannot be followed. A job that may still be there is kept, for a reload to find.
 * @param {unknown} error
 */
function lose(error) {
  if (!openJob() || (error instanceof ApiError && error.status === 404)) close();
  report(error);
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function watch(id, signal) {
  let unread = 0;
  for await (const { job, pages } of follow(id, signal)) {
    addPages(pages, (index, cancel) => pageImage(id, index, cancel));
    unread += pages.filter((page) => page.unread).length;
    state.textContent = summary(job) + (unread ? ` · ${unread} not read` : "");
    progress.value = job.pages_done / job.num_pages;
    progress.hidden = job.status !== "queued" && job.status !== "running";
    downloadButton.disabled = job.status !== "done";
    if (job.error) report(job.error.message);
  }
}

/**
 * @param {Job} job
 * @returns {string}
 */
function summary(job) {
  const time = (/** @type {number} */ s) => (s < 100 ? `${s.toFixed(s < 10 ? 1 : 0)} s` : `${Math.round(s / 60)} min`);
  const pages = counted(job.num_pages, "page");
  switch (job.status) {
    case "queued":
      return `${pages}, waiting for a turn`;
    case "running":
      return `${job.pages_done} of ${pages}${job.eta_s ? `, about ${time(job.eta_s)} left` : ""}`;
    case "done":
      return `${pages} in ${time(job.timers.total_s)}`;
    default:
      return `${job.status} after ${job.pages_done} of ${pages}`;
  }
}

/** Learns the engines, and with that whether a token is needed, then takes up the open job. */
async function connect() {
  /** @type {{default_engine: string, data: {id: string, enabled: boolean}[]}} */
  const catalogue = await (await call("v1/ocr/engines")).json();
  signIn.hidden = problem.hidden = true;
  byId("engine", HTMLSelectElement).replaceChildren(
    new Option(`default (${catalogue.default_engine || "none"})`, ""),
    ...catalogue.data.filter(({ enabled }) => enabled).map(({ id }) => new Option(id)),
  );
  watchServer();
  const open = openJob();
  if (!open) return;
  const { signal } = reading;
  showResult(open.filename, open.fields);
  await watch(open.id, signal).catch((error) => signal.aborted || lose(error));
}

picker.addEventListener("change", () => {
  read(picker.files?.[0]);
  picker.value = ""; // so that the same file can be chosen again
});
start.addEventListener("submit", (event) => {
  event.preventDefault();
  read(lastFile);
});
signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(token.value.trim());
  connect().catch(report);
});
byId("close", HTMLElement).addEventListener("click", () => {
  close();
  picker.focus();
});
downloadButton.addEventListener("click", () => download(openJob()?.id ?? "").catch(report));

document.addEventListener("paste", (event) => {
  // Text copied from an office program comes with a picture of itself.
  if (event.target instanceof HTMLInputElement && event.target !== picker) return;
  read(event.clipboardData?.files[0]);
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  read(event.dataTransfer?.files[0]);
});

connect().catch(report);
