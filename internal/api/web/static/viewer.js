// The open document's pages. Only those near the screen are drawn, but a selection is of all that it spans.

import { byId } from "./dom.js";
import { PageView } from "./page-view.js";

/** @import { Job, Page } from "./jobs.js" */

const list = byId("pages", HTMLElement);

/** @type {PageView[]} */
export const views = [];
/** @type {WeakMap<Element, PageView>} */
const byElement = new WeakMap();

const nearScreen = new IntersectionObserver((entries) => {
  const { anchorNode = null, focusNode = null } = getSelection() ?? {};
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) byElement.get(target)?.mount();
    else if (!target.contains(anchorNode) && !target.contains(focusNode)) byElement.get(target)?.unmount();
  }
}, { rootMargin: "100% 0px" });

/**
 * @param {Job} job
 * @param {Page[]} pages
 * @returns {PageView[]}
 */
export function addPages(job, pages) {
  return pages.map((page) => {
    const view = new PageView(job, page);
    views.push(view);
    byElement.set(view.element, view);
    list.append(view.element);
    nearScreen.observe(view.element);
    return view;
  });
}

export function clearPages() {
  nearScreen.disconnect();
  for (const view of views.splice(0)) view.unmount();
  list.replaceChildren();
}

/** @returns {string} */
export function allText() {
  return views.map(({ model }) => model.plainText).join("\n\n");
}

/** @param {"pages" | "formatted"} name */
export function showView(name) {
  byId(`show-${name}`, HTMLButtonElement).click();
}

/** @param {Element | null} part is brought to just under the toolbar, unless it is in view. A phone's keyboard may cover the rest. */
export function reveal(part) {
  if (!part) return;
  const text = part.closest(".text");
  text?.scrollBy(0, part.getBoundingClientRect().top - text.getBoundingClientRect().top - text.clientHeight / 3);
  part.scrollIntoView({ block: "nearest", inline: "nearest" });
  const { top, bottom } = part.getBoundingClientRect();
  const first = byId("toolbar", HTMLElement).getBoundingClientRect().bottom;
  const room = (visualViewport?.height ?? innerHeight) - first;
  if (top < first || bottom > first + room / 2) scrollBy(0, top - byId("toolbar", HTMLElement).offsetHeight - room / 5);
}

/**
 * @param {Range} selected
 * @param {PageView} view
 * @returns {string}
 */
function selectedText(selected, { element, model }) {
  const text = element.querySelector(".text");
  if (!text?.contains(selected.startContainer) && !text?.contains(selected.endContainer)) return model.plainText;
  const part = selected.cloneRange();
  if (!text.contains(selected.startContainer)) part.setStart(text, 0);
  if (!text.contains(selected.endContainer)) part.setEnd(text, text.childNodes.length);
  const copied = part.cloneContents();
  for (const actions of copied.querySelectorAll(".actions")) actions.remove();
  for (const cell of copied.querySelectorAll("th, td")) cell.append(cell.nextSibling ? "\t" : "\n");
  return copied.textContent ?? "";
}

document.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (!selection?.rangeCount || !list.checkVisibility()) return;
  // Firefox splits a selection around what cannot be selected.
  const selected = selection.getRangeAt(0).cloneRange();
  const { endContainer, endOffset } = selection.getRangeAt(selection.rangeCount - 1);
  selected.setEnd(endContainer, endOffset);
  const spanned = views.filter(({ element }) => selected.intersectsNode(element));
  if (!spanned.length || spanned[0].element.contains(selected.commonAncestorContainer)) return;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", spanned.map((view) => selectedText(selected, view)).join("\n\n"));
});
