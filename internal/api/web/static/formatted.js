// The document's Markdown, rendered. The server's HTML is copied element by element, so nothing but typography gets in.

import { element } from "./dom.js";

const KEPT = new Set(("section p ul ol li blockquote pre code table thead tbody tfoot tr th td caption br hr b strong i em u del sub sup " +
  "small a").split(" "));

/**
 * @param {Node} node
 * @returns {(Node | string)[]}
 */
function copyOf(node) {
  if (node instanceof Text) return [node.data];
  if (!(node instanceof Element)) return [];
  const children = [...node.childNodes].flatMap(copyOf);
  if (node instanceof HTMLImageElement) return [element("span", "figure", node.alt || "Picture")];
  // The page's own headings take the first two levels.
  const tag = node.localName.replace(/^h(\d)$/, (_, level) => `h${Math.min(Number(level) + 2, 6)}`);
  if (!KEPT.has(tag) && !(node instanceof HTMLHeadingElement)) return children;
  const copy = document.createElement(tag);
  for (const child of children) copy.append(child);
  for (const name of ["colspan", "rowspan", "start", "dir"]) {
    if (node.hasAttribute(name)) copy.setAttribute(name, node.getAttribute(name) ?? "");
  }
  const link = node.getAttribute("href") ?? "";
  if (/^(?:https?|mailto):/i.test(link)) Object.assign(copy, { href: link, target: "_blank", rel: "noreferrer" });
  if (tag === "pre" || tag === "table") copy.tabIndex = 0; // it may scroll
  return [copy];
}

/**
 * @param {string} html
 * @returns {DocumentFragment}
 */
export function formatted(html) {
  const content = document.createDocumentFragment();
  for (const page of new DOMParser().parseFromString(html, "text/html").body.children) content.append(...copyOf(page));
  return content;
}
