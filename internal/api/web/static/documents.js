// The documents of this browser: it sends them, follows their jobs, and remembers them for the next visit.

import { ApiError, getJSON, sleep } from "./api.js";
import { erase, submit, underWay } from "./jobs.js";
import { uploadLimit } from "./status.js";

/** @import { Fields, Job } from "./jobs.js" */

/**
 * @typedef {object} Doc
 * @property {string} name
 * @property {Fields} fields
 * @property {File} [file] for as long as the tab that it was given to
 * @property {AbortController} [upload] until it has been sent or refused
 * @property {number} [sent] the share of it that has
 * @property {unknown} [refusal]
 * @property {Job} [job]
 * @property {boolean} [listing] once its members are being listed
 */

const UPLOADS_AT_ONCE = 2;
const POLLS_AT_ONCE = 6;
const POLL_MS = 600;
// Only ids and options are kept, each under its own key so that two tabs do not overwrite each other.
const STORED = "quire.job.";
const FORGET_AFTER_MS = 30 * 24 * 3600 * 1000;

/** @type {Set<Doc>} */
export const documents = new Set();
/** @type {((doc: Doc) => void)[]} */
const listeners = [];
/** @type {Doc[]} */
const unsent = [];
let uploading = 0;

/** @param {(doc: Doc) => void} listener is told of a document that is new, has changed or is gone */
export function onChange(listener) {
  listeners.push(listener);
}

/** @param {Doc} doc */
function changed(doc) {
  for (const listener of listeners) listener(doc);
}

/**
 * @param {File} file
 * @param {string} name
 * @param {Fields} fields
 * @returns {Doc}
 */
export function add(file, name, fields) {
  const doc = { file, name, fields, upload: new AbortController() };
  documents.add(doc);
  unsent.push(doc);
  changed(doc);
  if (uploading < UPLOADS_AT_ONCE) sendAll();
  return doc;
}

async function sendAll() {
  uploading++;
  for (let doc; (doc = unsent.shift()); ) await send(doc);
  uploading--;
}

/** @param {Doc} doc */
async function send(doc) {
  const { file, upload } = doc;
  if (!file || !upload) return;
  const onProgress = (/** @type {number} */ share) => {
    doc.sent = share;
    changed(doc);
  };
  try {
    const limit = await uploadLimit();
    if (limit && file.size > limit) throw new Error(`This file is too large: the server takes up to ${Math.round(limit / 2 ** 20)} MB.`);
    update(doc, await submit(file, doc.name, doc.fields, { signal: upload.signal, onProgress }));
  } catch (error) {
    doc.refusal = error;
  }
  doc.upload = undefined;
  changed(doc);
}

/**
 * @param {Doc} doc
 * @param {Job} job
 */
export function update(doc, job) {
  if (!documents.has(doc)) return;
  if (!job.parent && doc.job?.expires_at !== job.expires_at) {
    const fields = "password" in doc.fields ? { ...doc.fields, password: "" } : doc.fields;
    const until = job.expires_at ? Date.parse(job.expires_at) : Date.now() + FORGET_AFTER_MS;
    localStorage.setItem(STORED + job.id, JSON.stringify({ fields, until }));
  }
  doc.job = job;
  changed(doc);
  if (job.members && !doc.listing) listMembers(doc, job.id);
}

/**
 * Adds the documents inside a file, as the server unpacks them.
 * @param {Doc} doc
 * @param {string} id
 */
async function listMembers(doc, id) {
  doc.listing = true;
  for (let from = 0; documents.has(doc); ) {
    const unpacking = doc.job && underWay(doc.job);
    /** @type {{data: Job[], next: number} | null} */
    const some = await look(`${id}/members?from=${from}&limit=100`);
    if (!some || (!some.data.length && !unpacking)) return;
    const known = new Set([...documents].map(({ job }) => job?.id));
    for (const job of some.data.filter(({ id }) => !known.has(id) && documents.has(doc))) adopt(job, doc.fields);
    from = some.next;
    if (!some.data.length) await sleep(POLL_MS);
  }
}

/**
 * @param {Job} job
 * @param {Fields} fields
 * @returns {Doc}
 */
function adopt(job, fields) {
  const doc = { name: job.filename, fields };
  documents.add(doc);
  update(doc, job);
  return doc;
}

/**
 * @param {string} id
 * @returns {Promise<Doc | undefined>} the document of a job, if the server has that for this token
 */
export async function find(id) {
  const known = () => [...documents].find(({ job }) => job?.id === id);
  const job = known() ? null : await look(id);
  if (!job || job.status === "cancelled" || known()) return known();
  return adopt(job, JSON.parse(localStorage.getItem(STORED + id) ?? "{}").fields ?? {});
}

/**
 * @param {string} path under the jobs
 * @returns {Promise<any>} null if there is no such job
 */
async function look(path) {
  try {
    return await getJSON(`v1/jobs/${path}`);
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

/** Brings back the documents of earlier visits. One that is not found may be another token's, so it is kept until it expires. */
export async function restore() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(STORED)).sort().reverse();
  const next = async () => {
    for (let key; (key = keys.shift()); ) {
      const { until } = JSON.parse(localStorage.getItem(key) ?? "{}");
      if (!(await find(key.slice(STORED.length))) && until < Date.now()) localStorage.removeItem(key);
    }
  };
  await Promise.all(Array.from({ length: POLLS_AT_ONCE }, next));
}

/** @param {Doc} doc */
export async function remove(doc) {
  doc.upload?.abort();
  if (doc.job) {
    await erase(doc.job.id);
    localStorage.removeItem(STORED + doc.job.id);
  }
  for (const gone of [doc, ...membersOf(doc)]) if (documents.delete(gone)) changed(gone);
}

/**
 * @param {Doc} doc
 * @returns {Doc[]}
 */
function membersOf(doc) {
  return doc.job?.members ? [...documents].filter(({ job }) => job?.parent === doc.job?.id) : [];
}

/** Asks after the jobs that are under way. The oldest are read first, so they are asked for most often. */
export async function watchJobs() {
  for (let turn = 0; ; turn++) {
    const waiting = [...documents].filter(({ job }) => job && underWay(job));
    const some = new Set([...waiting.slice(0, POLLS_AT_ONCE - 1), ...waiting.slice(turn % waiting.length).slice(0, 1)]);
    await Promise.allSettled([...some].map(poll));
    if ([...some].every(({ job }) => job && underWay(job))) await sleep(POLL_MS);
  }
}

/** @param {Doc} doc */
async function poll(doc) {
  const job = await look(doc.job?.id ?? "");
  if (job && job.status !== "cancelled") update(doc, job);
  else if (documents.delete(doc)) changed(doc); // it was erased elsewhere
}

addEventListener("beforeunload", (event) => {
  if (uploading) event.preventDefault(); // these files would be lost
});
