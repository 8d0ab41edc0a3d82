// One page beside its text. Its picture, boxes and lines exist only while it is near the screen.

import { element, save, stem } from "./dom.js";
import { result } from "./jobs.js";
import { findHits, fold } from "./match.js";
import { sentence } from "./messages.js";
import { PageModel } from "./page-model.js";
import { drawBoxes, loadPicture } from "./sheet.js";
import { drawTable } from "./table.js";

/** @import { Job, Page } from "./jobs.js" */
/** @import { Piece, Span } from "./page-model.js" */
/** @typedef {"piece" | "hit" | "doubt"} Kind of the parts that can be pointed at */

export class PageView {
  #job;
  #folded;
  #sheet = element("div", "sheet card");
  #text = element("div", "text card");
  /** @type {AbortController | null} */
  #mounted = null;
  /** @type {RegExp | null} */
  #pattern = null;
  /** @type {[Kind, number]} */
  #chosen = ["piece", -1];
  /** @type {Promise<HTMLElement> | null} */
  picture = null;
  hitCount = 0;

  /**
   * @param {Job} job
   * @param {Page} page
   */
  constructor(job, page) {
    this.#job = job;
    this.model = new PageModel(page);
    this.#folded = fold(this.model.text);

    const name = `Page ${page.index + 1}`;
    this.element = element("article", "page", element("h3", "", name, element("small", "", describe(page))), ...notices(page));
    if (page.width > 0) this.element.append(element("div", "spread", this.#sheet, this.#text));
    this.#sheet.style.aspectRatio = `${this.model.width} / ${this.model.height}`;
    this.#text.tabIndex = 0;
    this.#text.role = "group";
    this.#text.ariaLabel = `Text of ${name}. The arrow keys move through its lines.`;

    this.element.addEventListener("pointerover", (event) => this.#mark("hovered", "piece", pieceAt(event)));
    this.element.addEventListener("pointerleave", () => this.#mark("hovered", "piece", -1));
    this.#sheet.addEventListener("click", (event) => this.choose("piece", pieceAt(event))?.scrollIntoView({ block: "nearest" }));
    this.#text.addEventListener("click", (event) => this.choose("piece", pieceAt(event)));
    this.#text.addEventListener("keydown", (event) => this.#step(event));
  }

  mount() {
    if (this.#mounted || !this.model.width) return;
    const { signal } = (this.#mounted = new AbortController());
    this.#sheet.replaceChildren(drawBoxes(this.model));
    this.#drawText();
    this.picture = loadPicture(this.#job.id, this.model, signal);
    this.picture.then((picture) => signal.aborted || this.#sheet.prepend(picture));
  }

  unmount() {
    this.#mounted?.abort();
    this.#mounted = this.picture = null;
    this.#sheet.replaceChildren();
    this.#text.replaceChildren();
  }

  /** @param {RegExp | null} pattern has its hits counted and marked */
  find(pattern) {
    this.#pattern = pattern;
    this.#chosen = ["piece", -1];
    this.hitCount = pattern ? (this.#folded.match(pattern)?.length ?? 0) : 0;
    if (this.#mounted) this.#drawText();
  }

  /**
   * Marks a part on both sides.
   * @param {Kind} kind
   * @param {number} index or -1 for none
   * @returns {Element | null} the part in the text, or else its box
   */
  choose(kind, index) {
    this.#chosen = [kind, index];
    if (index >= 0) this.mount();
    this.#mark("chosen", kind, index);
    return this.#text.querySelector(".chosen") ?? this.#sheet.querySelector(".chosen");
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = (this.#chosen[0] === "piece" ? this.#chosen[1] : -1) + (step ?? NaN);
    if (!this.model.pieces[next]) return;
    event.preventDefault();
    this.choose("piece", next)?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {string} className
   * @param {Kind} kind
   * @param {number} index
   */
  #mark(className, kind, index) {
    for (const old of this.element.querySelectorAll(`.${className}`)) old.classList.remove(className);
    for (const part of this.element.querySelectorAll(`[data-${kind}="${index}"]`)) part.classList.add(className);
  }

  #drawText() {
    const { model } = this;
    const hits = this.#pattern && this.hitCount ? findHits(model.text, this.#pattern) : [];
    const draw = (/** @type {Piece} */ piece) => drawPiece(model, piece, hits);
    const content = document.createDocumentFragment();
    for (const part of model.parts) {
      if (typeof part === "string") content.append(part);
      else content.append("cells" in part ? drawTable(part, draw, (format) => this.#saveTable(part.position, format)) : draw(part));
    }
    this.#text.replaceChildren(content);
    for (const box of this.#sheet.querySelectorAll("[data-piece]")) {
      box.classList.toggle("found", hits.some(overlapping(model.pieces[Number(box.getAttribute("data-piece"))])));
    }
    this.#mark("chosen", ...this.#chosen);
  }

  /**
   * @param {number} position
   * @param {string} format
   */
  async #saveTable(position, format) {
    const { index } = this.model.page;
    const name = `${stem(this.#job.filename)} page ${index + 1} table ${position + 1}.${format}`;
    save(await result(this.#job.id, { format, table: `${index}.${position}` }), name);
  }
}

/**
 * @param {Span} a
 * @returns {(b: Span) => boolean}
 */
function overlapping(a) {
  return (b) => a.start < b.end && b.start < a.end;
}

/**
 * @param {PageModel} model
 * @param {Piece} piece
 * @param {Span[]} hits
 * @returns {HTMLElement}
 */
function drawPiece({ text, doubts }, piece, hits) {
  const edges = [...hits, ...doubts].filter(overlapping(piece)).flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([piece.start, piece.end, ...edges.filter((at) => piece.start < at && at < piece.end)])].sort((a, b) => a - b);
  const drawn = element("span", "", ...cuts.slice(1).map((end, i) => {
    const part = overlapping({ start: cuts[i], end });
    const [hit, doubt] = [hits.findIndex(part), doubts.findIndex(part)];
    if (hit < 0 && doubt < 0) return text.slice(cuts[i], end);
    const marked = element(hit < 0 ? "span" : "mark", doubt < 0 ? "" : "doubt", text.slice(cuts[i], end));
    if (hit >= 0) marked.dataset.hit = String(hit);
    if (doubt >= 0) marked.dataset.doubt = String(doubt);
    return marked;
  }));
  drawn.dataset.piece = String(piece.id);
  return drawn;
}

/**
 * @param {Event} event
 * @returns {number} the line or cell that it happened on, or -1
 */
function pieceAt(event) {
  const part = event.target instanceof Element ? event.target.closest("[data-piece]") : null;
  return Number(part?.getAttribute("data-piece") ?? -1);
}

/**
 * @param {Page} page
 * @returns {string}
 */
function describe({ meta = {}, blank, no_text: noText }) {
  return [
    blank ? "blank" : { text: "the PDF's own text", mixed: "the PDF's own text, and its pictures read" }[meta.source ?? ""],
    meta.rotation && "shown upright",
    noText && "a picture with no text",
    meta.repaired && "from a damaged file",
  ].filter(Boolean).join(" · ");
}

/**
 * @param {Page} page
 * @returns {HTMLElement[]}
 */
function notices({ unread, text, doubts = [], meta }) {
  const remedies = new Set(doubts.flatMap(({ script, remedy }) => (remedy ? [`For ${script}, ${remedy}.`] : [])));
  const details = [unread && sentence(unread), ...remedies].filter(Boolean).join(" ");
  const headline = (unread && `This page could not be read${text ? " in full" : ""}.`)
    || (doubts.length && "The writing in the dashed boxes could not be read, or not in full.")
    || (meta?.degraded && "This page was hard to read. Check its text against the picture.");
  if (!headline) return [];
  const more = details ? [element("details", "", element("summary", "", "Why"), details)] : [];
  return [element("div", unread ? "notice bad" : "notice", headline, ...more)];
}
