// One page beside its text. Its image, boxes and lines exist only while it is near the screen.

import { element, svg } from "./dom.js";

/** @import { Line, Page } from "./job.js" */
/** @typedef {(index: number, signal: AbortSignal) => Promise<Blob>} ImageSource */

// Pages that are only scrolled past should not cost the server a render.
const SETTLE_MS = 120;

export class PageView {
  #page;
  #imageSource;
  #sheet = element("div", "sheet card");
  #text = element("div", "text card");
  /** @type {AbortController | null} */
  #mounted = null;
  /** @type {RegExp | null} */
  #pattern = null;
  #chosen = -1;

  /**
   * @param {Page} page
   * @param {ImageSource} imageSource
   */
  constructor(page, imageSource) {
    /** @type {Line[]} Words are dropped: at 500 pages they are most of the memory. */
    const lines = page.lines.length
      ? page.lines.map(({ text, bbox, conf }) => ({ text, bbox, conf }))
      : page.text.split("\n").filter(Boolean).map((text) => ({ text }));
    this.#page = { ...page, lines };
    this.#imageSource = imageSource;

    const name = `Page ${page.index + 1}`;
    this.element = element("article", "page", element("h3", "", name, element("small", "", describe(page))));
    if (page.unread) this.element.append(element("p", "notice bad", `Not read: ${page.unread}`));
    else if (page.doubts) this.element.append(element("p", "notice", describeDoubts(page.doubts)));
    if (page.width > 0) this.element.append(element("div", "spread", this.#sheet, this.#text));
    this.#sheet.style.aspectRatio = `${page.width} / ${page.height}`;
    this.#text.tabIndex = 0;
    this.#text.role = "group";
    this.#text.ariaLabel = `Text of ${name}. The arrow keys move through its lines.`;

    this.element.addEventListener("pointerover", (event) => this.#mark("hovered", lineAt(event)));
    this.element.addEventListener("pointerleave", () => this.#mark("hovered", -1));
    this.#sheet.addEventListener("click", (event) => this.choose(lineAt(event), "text"));
    this.#text.addEventListener("click", (event) => this.choose(lineAt(event), "box"));
    this.#text.addEventListener("keydown", (event) => this.#step(event));
  }

  mount() {
    if (this.#mounted || !this.#page.width) return;
    this.#mounted = new AbortController();
    this.#sheet.replaceChildren(boxes(this.#page));
    this.#drawText();
    const { signal } = this.#mounted;
    setTimeout(() => this.#loadImage(signal), SETTLE_MS);
  }

  unmount() {
    this.#mounted?.abort();
    this.#mounted = null;
    this.#sheet.replaceChildren();
    this.#text.replaceChildren();
  }

  /**
   * Highlights what matches.
   * @param {RegExp | null} pattern with one group, around all of it
   * @returns {number[]} the lines that match
   */
  find(pattern) {
    this.#pattern = pattern;
    this.#chosen = -1;
    if (this.#mounted) this.#drawText();
    return this.#page.lines.flatMap((line, i) => (pattern?.test(line.text) ? [i] : []));
  }

  /**
   * Marks a line on both sides, and brings one of the two into view.
   * @param {number} line or -1 for none
   * @param {"text" | "box" | "neither"} reveal
   */
  choose(line, reveal) {
    this.#chosen = line;
    if (line >= 0) this.mount();
    this.#mark("chosen", line);
    const side = { text: this.#text, box: this.#sheet, neither: null }[reveal];
    side?.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const line = this.#chosen + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? 0);
    if (line === this.#chosen || !this.#page.lines[line]) return;
    event.preventDefault();
    this.choose(line, "text");
  }

  /**
   * @param {string} className
   * @param {number} line
   */
  #mark(className, line) {
    for (const old of this.element.querySelectorAll(`.${className}`)) old.classList.remove(className);
    for (const part of this.element.querySelectorAll(`[data-line="${line}"]`)) part.classList.add(className);
  }

  /** The page's text as the server wrote it, with each line wrapped where it stands in that. */
  #drawText() {
    const { text, lines } = this.#page;
    const content = document.createDocumentFragment();
    let at = 0;
    lines.forEach((line, i) => {
      const start = text.indexOf(line.text, at);
      content.append(start < 0 ? " " : text.slice(at, start), lineSpan(line, i, this.#pattern));
      if (start >= 0) at = start + line.text.length;
    });
    this.#text.replaceChildren(content);
    for (const box of this.#sheet.querySelectorAll("rect")) {
      box.classList.toggle("found", this.#pattern?.test(lines[Number(box.dataset.line)].text) ?? false);
    }
    this.#mark("chosen", this.#chosen);
  }

  /** @param {AbortSignal} signal */
  async #loadImage(signal) {
    try {
      const image = element("img", "");
      image.alt = `Page ${this.#page.index + 1}`;
      image.src = URL.createObjectURL(await this.#imageSource(this.#page.index, signal));
      await image.decode().finally(() => URL.revokeObjectURL(image.src));
      if (!signal.aborted) this.#sheet.prepend(image);
    } catch (error) {
      if (!signal.aborted) this.#sheet.prepend(element("p", "", `No picture. ${error instanceof Error ? error.message : ""}`));
    }
  }
}

/**
 * @param {Event} event
 * @returns {number} the line that it happened on, or -1
 */
function lineAt(event) {
  const part = event.target instanceof Element ? event.target.closest("[data-line]") : null;
  return Number(part?.getAttribute("data-line") ?? -1);
}

/**
 * @param {Line} line
 * @returns {string}
 */
function tone({ conf }) {
  if (conf === undefined) return "";
  if (conf >= 0.95) return "sure";
  return conf >= 0.8 ? "unsure" : "doubtful";
}

/**
 * @param {Page} page
 * @returns {SVGElement}
 */
function boxes(page) {
  const layer = svg("svg", { viewBox: `0 0 ${page.width} ${page.height}`, "aria-hidden": "true" });
  page.lines.forEach((line, i) => {
    if (!line.bbox) return;
    layer.append(svg("rect", { ...outline(line.bbox, page.meta?.skew ?? 0), class: tone(line), "data-line": i }));
  });
  for (const { bbox: [left, top, right, bottom] } of page.doubts ?? []) {
    layer.append(svg("path", { d: `M${left} ${top}H${right}V${bottom}H${left}Z` }));
  }
  return layer;
}

/**
 * The rectangle, tilted as the page is, that just fills an upright box.
 * @param {number[]} bbox
 * @param {number} skew in degrees
 * @returns {Record<string, string | number>}
 */
function outline([left, top, right, bottom], skew) {
  const [across, down, angle] = [right - left, bottom - top, (Math.abs(skew) * Math.PI) / 180];
  const width = (across * Math.cos(angle) - down * Math.sin(angle)) / Math.cos(2 * angle);
  const height = (down * Math.cos(angle) - across * Math.sin(angle)) / Math.cos(2 * angle);
  if (skew && Math.min(width, height) < 4) return outline([left, top, right, bottom], 0); // this line is not tilted
  const transform = `translate(${left + across / 2} ${top + down / 2}) rotate(${skew})`;
  return { x: -width / 2, y: -height / 2, width, height, transform };
}

/**
 * @param {Line} line
 * @param {number} index
 * @param {RegExp | null} pattern
 * @returns {HTMLElement}
 */
function lineSpan(line, index, pattern) {
  // Splitting on a pattern with one group leaves the matches at the odd places.
  const pieces = pattern ? line.text.split(pattern) : [line.text];
  const span = element("span", tone(line), ...pieces.map((piece, i) => (i % 2 ? element("mark", "", piece) : piece)));
  span.dataset.line = String(index);
  if (line.conf !== undefined) span.title = `Confidence ${(100 * line.conf).toFixed(1)}%`;
  return span;
}

/**
 * @param {Page} page
 * @returns {string}
 */
function describe({ meta = {}, blank, no_text: noText }) {
  const sources = { text: "the PDF's own text", mixed: "the PDF's own text, and OCR", ocr: `read by ${meta.engine}` };
  return [
    Object.entries(sources).find(([source]) => source === meta.source)?.[1],
    meta.rotation && `turned ${meta.rotation}°`,
    blank && "blank",
    noText && "a picture with no text",
    meta.degraded && `degraded: ${meta.degraded}`,
    meta.repaired && "from a repaired file",
  ].filter(Boolean).join(" · ");
}

/**
 * @param {NonNullable<Page["doubts"]>} doubts
 * @returns {string}
 */
function describeDoubts(doubts) {
  const remedies = new Set(doubts.flatMap(({ script, remedy }) => (remedy ? [`For ${script}, ${remedy}.`] : [])));
  return ["The ink in the dashed boxes was not read, or not in full.", ...remedies].join(" ");
}
