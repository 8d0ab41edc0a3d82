// The search across the open document's pages.

import { byId, isTyping } from "./dom.js";
import { patternOf } from "./match.js";
import { Steps } from "./steps.js";
import { views } from "./viewer.js";

/** @import { PageView } from "./page-view.js" */

const query = byId("query", HTMLInputElement);
const hits = new Steps("hit", (view) => view.hitCount);

function showCount() {
  const { current, total } = hits;
  byId("matches", HTMLOutputElement).value = query.value.trim() && (total ? `${current + 1} of ${total}` : "none");
}

/** @param {PageView[]} among pages that have not been searched for the query */
export function search(among) {
  const pattern = patternOf(query.value);
  for (const view of among) view.find(pattern);
  if (hits.current < 0) hits.go(0, showCount);
  else showCount();
}

export function clearSearch() {
  query.value = "";
  hits.reset();
  showCount();
}

/** @param {number} by */
function step(by) {
  hits.go(hits.current + by, showCount);
}

query.addEventListener("input", () => {
  hits.reset();
  search(views);
});
query.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  step(event.shiftKey ? -1 : 1);
});
byId("previous", HTMLElement).addEventListener("click", () => step(-1));
byId("next", HTMLElement).addEventListener("click", () => step(1));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event) || !views.length) return;
  event.preventDefault();
  query.select();
  query.focus();
});
