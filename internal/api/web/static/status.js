// Keeps asking how the server is: for the panel, and to notice when it is away.

import { call, retrying, server, sleep } from "./api.js";
import { byId, counted } from "./dom.js";

/**
 * @typedef {object} Status
 * @property {{budget_bytes: number, reserved_bytes: number}} memory
 * @property {{running: number, waiting: number}} pages
 * @property {number} max_upload_bytes
 */

// A server that is cut off does not refuse: it is silent.
const SILENCE_MS = 10_000;

const panel = byId("panel", HTMLElement);

/** @returns {Promise<Status>} */
async function ask() {
  return JSON.parse(await (await retrying(() => call("v1/status", { signal: AbortSignal.timeout(SILENCE_MS) }))).text());
}

/** @type {Status | undefined} */
let latest;

/** @returns {Promise<number>} the most bytes in a file, or 0 for any number */
export async function uploadLimit() {
  return (latest ?? (await ask())).max_upload_bytes;
}

/** @param {Status} status */
function show({ memory, pages }) {
  byId("memory", HTMLMeterElement).value = memory.reserved_bytes / memory.budget_bytes;
  const count = pages.running + pages.waiting;
  byId("load", HTMLElement).textContent = count ? `Reading ${counted(count, "page")}` : "Idle";
  panel.hidden = false;
}

export async function watchServer() {
  for (const state of ["away", "back"]) {
    server.addEventListener(state, () => {
      byId("away", HTMLElement).hidden = !document.body.classList.toggle("away", state === "away");
    });
  }
  for (;; await sleep(1000)) {
    if (!document.hidden) await ask().then((status) => show((latest = status)), () => (panel.hidden = true));
  }
}
