// The list of pages, and the search across them.

import { byId } from "./dom.js";
import { PageView } from "./page-view.js";

/** @import { Page } from "./job.js" */
/** @import { ImageSource } from "./page-view.js" */

const list = byId("pages", HTMLElement);
const query = byId("query", HTMLInputElement);
const matchCount = byId("matches", HTMLOutputElement);

/** @type {Map<Element, PageView>} */
const views = new Map();
/** @type {{view: PageView, line: number}[]} */
let matches = [];
let current = -1;

const nearScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) views.get(target)?.mount();
    else views.get(target)?.unmount();
  }
}, { rootMargin: "100% 0px" });

/**
 * @param {Page[]} pages
 * @param {ImageSource} imageSource
 */
export function addPages(pages, imageSource) {
  const added = pages.map((page) => new PageView(page, imageSource));
  for (const view of added) {
    views.set(view.element, view);
    list.append(view.element);
    nearScreen.observe(view.element);
  }
  search(added);
}

export function clearPages() {
  nearScreen.disconnect();
  for (const view of views.values()) view.unmount();
  views.clear();
  list.replaceChildren();
  query.value = "";
  searchAfresh();
}

/** @param {Iterable<PageView>} among */
function search(among) {
  const words = query.value.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = words ? new RegExp(`(${words})`, "iu") : null;
  for (const view of among) matches.push(...view.find(pattern).map((line) => ({ view, line })));
  showCount();
}

function searchAfresh() {
  matches = [];
  current = -1;
  search(views.values());
  goToMatch(1);
}

/** @param {number} step */
function goToMatch(step) {
  if (!matches.length) return;
  matches[current]?.view.choose(-1, "neither");
  current = (current + step + matches.length) % matches.length;
  matches[current].view.choose(matches[current].line, "text");
  showCount();
}

function showCount() {
  if (!query.value.trim()) matchCount.value = "";
  else matchCount.value = matches.length ? `${current + 1} of ${matches.length}` : "none";
}

query.addEventListener("input", searchAfresh);
byId("previous", HTMLElement).addEventListener("click", () => goToMatch(-1));
byId("search", HTMLElement).addEventListener("submit", (event) => {
  event.preventDefault();
  goToMatch(1);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || !views.size) return;
  event.preventDefault();
  query.focus();
});
