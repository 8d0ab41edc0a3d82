// The live panel: the budget, the queue and the workers.

import { call } from "./api.js";
import { byId, counted } from "./dom.js";

/**
 * @typedef {object} Status
 * @property {{budget_bytes: number, reserved_bytes: number}} memory
 * @property {{depth: number}} queue
 * @property {{running: number, waiting: number}} pages
 * @property {{size: number, busy: number}[]} workers
 */

const panel = byId("panel", HTMLElement);
let timer = 0;

/** @param {Status} status */
function show({ memory, queue, pages, workers }) {
  const mib = (/** @type {number} */ bytes) => Math.round(bytes / 2 ** 20);
  const total = (/** @type {"size" | "busy"} */ key) => workers.reduce((sum, pool) => sum + pool[key], 0);
  byId("budget-meter", HTMLMeterElement).value = memory.reserved_bytes / memory.budget_bytes;
  byId("budget", HTMLElement).textContent = `${mib(memory.reserved_bytes)} of ${mib(memory.budget_bytes)} MiB`;
  byId("queue", HTMLElement).textContent = `${counted(queue.depth, "call")}, ${counted(pages.running + pages.waiting, "page")}`;
  byId("workers", HTMLElement).textContent = `${total("busy")} of ${total("size")} busy`;
}

async function refresh() {
  if (document.hidden) return;
  try {
    show(await (await call("v1/status")).json());
    panel.hidden = false;
  } catch {
    panel.hidden = true; // stale figures would mislead
  }
}

export function watchServer() {
  clearInterval(timer);
  timer = setInterval(refresh, 1000);
  refresh();
}
