// Every file is read as a job: it survives a reload, and gives any format without a second reading.

import { ApiError, call, upload } from "./api.js";

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} status
 * @property {string} filename
 * @property {string} engine
 * @property {number} num_pages
 * @property {number} pages_done
 * @property {number | null} eta_s
 * @property {{total_s: number}} timers
 * @property {{message: string} | null} error
 */

/**
 * @typedef {object} Line
 * @property {string} text
 * @property {number[]} [bbox]
 * @property {number} [conf]
 */

/**
 * @typedef {object} Page
 * @property {number} index
 * @property {string} text
 * @property {number} width
 * @property {number} height
 * @property {Line[]} lines
 * @property {boolean} [blank]
 * @property {boolean} [no_text]
 * @property {string} [unread]
 * @property {{bbox: number[], script?: string, remedy?: string}[]} [doubts]
 * @property {{source?: string, engine?: string, rotation?: number, skew?: number, degraded?: string, repaired?: string}} [meta]
 */

const PAGES_PER_CALL = 25;

/**
 * @param {File} file
 * @param {[string, string][]} fields
 * @param {AbortSignal} signal
 * @param {(share: number) => void} onProgress
 * @returns {Promise<Job>}
 */
export async function submit(file, fields, signal, onProgress) {
  const form = new FormData();
  for (const [name, value] of fields) form.append(name, value);
  form.append("file", file);
  return JSON.parse(await upload("v1/jobs", form, signal, onProgress));
}

/**
 * Yields the job and its new pages until it has ended. A server that restarts is waited for.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<{job: Job, pages: Page[]}>}
 */
export async function* follow(id, signal) {
  for (let from = 0, pause = 100; ; pause = Math.min(pause * 1.3, 1000)) {
    try {
      /** @type {Job} */
      const job = await (await call(`v1/jobs/${id}`, { signal })).json();
      /** @type {{pages: Page[], next: number}} */
      const { pages, next } = await (await call(`v1/jobs/${id}/pages?from=${from}&limit=${PAGES_PER_CALL}`, { signal })).json();
      from = next;
      yield { job, pages };
      if (pages.length === PAGES_PER_CALL) continue;
      if (job.status !== "queued" && job.status !== "running") return;
    } catch (error) {
      // A TypeError is fetch's word for a reply that broke off.
      if (!(error instanceof TypeError || (error instanceof ApiError && error.passing))) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/**
 * @param {string} id
 * @param {number} index
 * @param {AbortSignal} signal
 * @returns {Promise<Blob>}
 */
export async function pageImage(id, index, signal) {
  return (await call(`v1/jobs/${id}/pages/${index}/image`, { signal })).blob();
}

/**
 * @param {string} id
 * @param {string} format
 * @returns {Promise<Blob>}
 */
export async function result(id, format) {
  return (await call(`v1/jobs/${id}/result?format=${format}`)).blob();
}

/**
 * @param {string} id
 * @returns {Promise<void>}
 */
export async function erase(id) {
  await call(`v1/jobs/${id}`, { method: "DELETE" });
}
