// Steps through the doubtful words, and shows each beside its own piece of the picture.

import { byId, counted, isTyping } from "./dom.js";
import { Steps } from "./steps.js";
import { views } from "./viewer.js";

/** @import { PageView } from "./page-view.js" */

const bar = byId("checking", HTMLElement);
const start = byId("check", HTMLButtonElement);
const crop = byId("crop", HTMLCanvasElement);
const doubts = new Steps("doubt", (view) => view.model.doubts.length);

export function countDoubts() {
  const { total } = doubts;
  start.hidden = !total;
  start.textContent = `Check ${counted(total, "doubtful word")}`;
}

export function stopChecking() {
  doubts.reset();
  bar.hidden = true;
}

/** @param {number} by */
function step(by) {
  if (doubts.current >= 0) return doubts.go(doubts.current + by, describe);
  const firstInView = views.findIndex(({ element }) => element.getBoundingClientRect().bottom > innerHeight / 3);
  doubts.go(doubts.before(Math.max(firstInView, 0)) + Math.min(by, 0), describe);
}

function describe() {
  const { view, index, current, total } = doubts;
  if (!view) return;
  const { start: from, end, conf } = view.model.doubts[index];
  bar.hidden = false;
  byId("word", HTMLElement).textContent = conf === undefined ? "Not read" : view.model.text.slice(from, end);
  const sure = conf === undefined ? "" : `, ${Math.round(100 * conf)}% sure`;
  byId("place", HTMLElement).textContent = `${current + 1} of ${total}${sure}`;
  crop.getContext("2d")?.clearRect(0, 0, crop.width, crop.height);
  view.picture?.then((picture) => doubts.current === current && picture instanceof HTMLCanvasElement && drawCrop(picture, view, index));
}

/**
 * @param {HTMLCanvasElement} picture
 * @param {PageView} view
 * @param {number} index
 */
function drawCrop(picture, { model }, index) {
  const [left, top, right, bottom] = model.doubts[index].box.map((edge) => (edge * picture.width) / model.width);
  const zoom = Math.min(crop.height / (1.6 * (bottom - top)), crop.width / (1.1 * (right - left)));
  const [x, y] = [crop.width / 2 - (zoom * (left + right)) / 2, crop.height / 2 - (zoom * (top + bottom)) / 2];
  crop.getContext("2d")?.drawImage(picture, x, y, zoom * picture.width, zoom * picture.height);
}

start.addEventListener("click", () => step(1));
byId("next-doubt", HTMLElement).addEventListener("click", () => step(1));
byId("previous-doubt", HTMLElement).addEventListener("click", () => step(-1));
byId("stop-checking", HTMLElement).addEventListener("click", stopChecking);
document.addEventListener("keydown", (event) => {
  if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") stopChecking();
  if (event.key.toLowerCase() !== "n") return;
  event.preventDefault();
  step(event.shiftKey ? -1 : 1);
});
