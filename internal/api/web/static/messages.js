// Says in a person's words what the API says in a program's.

import { ApiError } from "./api.js";
import { byId, counted } from "./dom.js";

/** @import { Job } from "./jobs.js" */

/** @type {Record<string, string>} */
const BY_CODE = {
  empty_upload: "This file is empty.",
  password_required: "This PDF is locked, and needs the right password.",
  signed_document: "This PDF is signed, and a searchable copy cannot keep its signature.",
  unsupported_language: "This server cannot read that language. Choose another under Options.",
  unknown_engine: "This server does not have that engine. Choose another under Options.",
  not_found: "This document is no longer on the server.",
  ocr_unread: "No text could be read in this file.",
  storage_full: "The server has no room left. Erase documents that you no longer need.",
  timeout: "The server took too long. Try again, perhaps with fewer pages.",
  engine_unavailable: "The server cannot read documents just now. Try again later.",
  not_configured: "This server is not set up for that.",
  internal: "Something went wrong on the server. Whoever runs it can find the cause in its log.",
};

/**
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  if (error instanceof ApiError) return inPlainWords(error.code, error.message);
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} code
 * @param {string} message
 * @returns {string}
 */
function inPlainWords(code, message) {
  const last = /the document's pages are 0 to (\d+)/.exec(message)?.[1];
  if (last) return `This document has only ${counted(Number(last) + 1, "page")}. Choose other pages under Options.`;
  return BY_CODE[code] ?? sentence(message);
}

/**
 * @param {string} message
 * @returns {string} the message without the names of settings and fields
 */
export function sentence(message) {
  const text = message.replace(/ \(\w+\.\w+_\w+\)| of \w+\.\w+_\w+/g, "").replace("with the pages field", "under Options");
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

/**
 * @param {Job} job
 * @returns {string}
 */
export function describeJob(job) {
  const time = (/** @type {number} */ s) => (s < 100 ? `${Math.ceil(s)} s` : `${Math.round(s / 60)} min`);
  const pages = counted(job.num_pages, "page");
  if (job.error) return inPlainWords(job.error.code, job.error.message);
  if (job.members && job.status !== "cancelled") {
    const { total, ended, failed } = job.members;
    return [job.num_pages && pages, `${ended - failed} of ${counted(total, "file")} inside it read`].filter(Boolean).join(", and ");
  }
  if (job.status === "queued") return `${pages}, waiting for a turn`;
  if (job.status === "running") return `Reading: ${job.pages_done} of ${pages}${job.eta_s ? `, about ${time(job.eta_s)} left` : ""}`;
  if (job.status === "cancelled") return BY_CODE.not_found;
  return job.pages_unread ? `${pages}, of which ${job.pages_unread} could not be read` : `${pages} read`;
}

const problem = byId("problem", HTMLElement);

/** @param {unknown} error is shown above the page, unless it is only a call that was given up */
export function report(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  byId("problem-text", HTMLElement).textContent = explain(error);
  problem.hidden = false;
}

export function clearProblem() {
  problem.hidden = true;
}

byId("dismiss", HTMLElement).addEventListener("click", clearProblem);
