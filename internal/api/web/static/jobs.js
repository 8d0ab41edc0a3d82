// Every file is read as a job: it outlasts the tab, and gives any format without a second reading.

import { ApiError, call, getFile, getJSON, retrying, sleep, upload } from "./api.js";

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} status
 * @property {string} filename
 * @property {boolean} [signed]
 * @property {boolean} [encrypted]
 * @property {number} num_pages
 * @property {number} pages_done
 * @property {number} pages_unread
 * @property {string} [parent]
 * @property {{total: number, ended: number, failed: number}} [members]
 * @property {number | null} eta_s
 * @property {string} created_at
 * @property {string | null} expires_at
 * @property {{code: string, message: string} | null} error
 */

/** @typedef {{text: string, bbox?: number[] | null, conf?: number}} Placed */
/** @typedef {Placed & {words?: Placed[]}} Line */
/** @typedef {Placed & {row: number, column: number, row_span: number, column_span: number, header: boolean}} Cell */

/**
 * @typedef {object} Page
 * @property {number} index
 * @property {string} text
 * @property {number} width
 * @property {number} height
 * @property {Line[]} lines
 * @property {{bbox: number[] | null, cells: Cell[]}[]} tables
 * @property {boolean} [blank]
 * @property {boolean} [no_text]
 * @property {string} [unread]
 * @property {{bbox: number[], script?: string, remedy?: string}[]} [doubts]
 * @property {{source?: string, rotation?: number, skew?: number, degraded?: string, repaired?: string}} [meta]
 */

/** @typedef {Record<string, string>} Fields */

const PAGES_PER_CALL = 25;
const MAX_BROKEN_UPLOADS = 3;

/**
 * @param {Job} job
 * @returns {boolean}
 */
export function underWay({ status }) {
  return status === "queued" || status === "running";
}

/**
 * @param {Job} job
 * @returns {number}
 */
export function shareDone({ members, pages_done: done, num_pages: pages }) {
  return members ? members.ended / members.total : done / (pages || 1);
}

/**
 * @param {File} file
 * @param {string} name
 * @param {Fields} fields
 * @param {{signal: AbortSignal, onProgress: (share: number) => void}} how
 * @returns {Promise<Job>}
 */
export function submit(file, name, fields, how) {
  const form = new FormData();
  for (const [field, value] of Object.entries(fields)) form.append(field, value);
  form.append("file", file, name);
  // With one key for all tries, a reply that was lost makes no second job.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let broken = 0;
  return retrying(async () => {
    try {
      return await upload("v1/jobs", form, { key, ...how });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 0) throw error;
      // A browser says the same of a file that it cannot open, and of a proxy that hangs up on a large one.
      await call("v1/status");
      throw ++broken < MAX_BROKEN_UPLOADS ? error : new Error("The upload keeps breaking off. The file may have been moved, or be too large.");
    }
  }, how.signal);
}

/**
 * Yields the job and its new pages until it has ended.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<{job: Job, pages: Page[]}>}
 */
export async function* follow(id, signal) {
  for (let from = 0, pause = 100; ; pause = Math.min(pause * 1.3, 1000)) {
    /** @type {Job} */
    const job = await getJSON(`v1/jobs/${id}`, signal);
    /** @type {{pages: Page[], next: number}} */
    const { pages, next } = await getJSON(`v1/jobs/${id}/pages?from=${from}&limit=${PAGES_PER_CALL}`, signal);
    signal.throwIfAborted();
    from = next;
    yield { job, pages };
    if (pages.length === PAGES_PER_CALL) continue;
    if (!underWay(job)) return;
    await sleep(pause);
  }
}

/**
 * @param {string} id
 * @param {Fields} fields
 * @param {AbortSignal} [signal]
 * @returns {Promise<Blob>}
 */
export function result(id, fields, signal) {
  return getFile(`v1/jobs/${id}/result?${new URLSearchParams(fields)}`, { signal });
}

/**
 * @param {string[]} ids
 * @param {Fields} fields
 * @param {AbortSignal} signal
 * @returns {Promise<Blob>} a ZIP
 */
export function results(ids, fields, signal) {
  return getFile(`v1/jobs/results?${new URLSearchParams(fields)}`, { method: "POST", body: JSON.stringify({ ids }), signal });
}

/**
 * @param {string} id
 * @returns {Promise<void>}
 */
export async function erase(id) {
  try {
    const { status } = JSON.parse(await (await getFile(`v1/jobs/${id}`, { method: "DELETE" })).text());
    if (status === "cancelled") await getFile(`v1/jobs/${id}`, { method: "DELETE" }); // or it stays listed
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  }
}
