// A page as it is shown: upright, with its tables in the place of their lines, and one text that search and the marks refer to.

/** @import { Cell, Line, Page, Placed } from "./jobs.js" */

/** @typedef {{start: number, end: number}} Span of the text */
/** @typedef {Span & {id: number, box?: number[], conf?: number}} Piece a line or a cell */
/** @typedef {Span & {box: number[], conf?: number}} Doubt a word, or with no conf and no text, ink that was not read */
/** @typedef {{position: number, cells: (Cell & {piece: Piece})[]}} Table */

/** A word's confidence is the chance that all of it is right. */
const DOUBTFUL_BELOW = 0.8;

export class PageModel {
  text = "";
  /** @type {Piece[]} */
  pieces = [];
  /** @type {(string | Piece | Table)[]} in reading order, with the space between them */
  parts = [];
  /** @type {Doubt[]} */
  doubts = [];

  /** @param {Page} page */
  constructor(page) {
    /** Words are not kept: at 500 pages they would be most of the memory. */
    this.page = { ...page, lines: [], tables: [] };
    this.turn = page.meta?.rotation ?? 0;
    this.width = this.turn % 180 ? page.height : page.width;
    this.height = this.turn % 180 ? page.width : page.height;
    this.#arrange(page);
    for (const { bbox } of page.doubts ?? []) this.doubts.push({ start: 0, end: 0, box: this.#upright(bbox) });
  }

  /** @returns {string} the text as it is copied, which says so if the page was not read */
  get plainText() {
    const { text, unread, index } = this.page;
    return unread ? `${text}\n[Page ${index + 1} was not read${text ? " in full" : ""}]`.trimStart() : text;
  }

  /** @param {Page} page */
  #arrange({ text, lines: found, tables }) {
    /** @type {Line[]} */
    const lines = found.length ? found : text.split("\n").filter(Boolean).map((line) => ({ text: line }));
    const homes = lines.map((line) => tables.findIndex(({ bbox }) => holds(bbox, line)));
    const unplaced = new Set(tables.keys());
    let at = 0;
    lines.forEach((line, i) => {
      const { start, written } = locate(line.text, text, at);
      const gap = start < 0 ? "\n" : text.slice(at, start).replace(/[^\n]/g, "").slice(0, 2) || " ";
      if (start >= 0) at = start + written.length;
      if (homes[i] < 0) {
        if (i && homes[i - 1] < 0) this.parts.push(this.#space(gap));
        this.parts.push(this.#piece({ ...line, text: written }, line.words ?? []));
      } else if (unplaced.delete(homes[i])) {
        this.#table(homes[i], tables[homes[i]].cells, lines.flatMap(({ words }, j) => (homes[j] === homes[i] ? (words ?? []) : [])));
      }
    });
    for (const position of unplaced) this.#table(position, tables[position].cells, []);
  }

  /**
   * @param {string} space
   * @returns {string}
   */
  #space(space) {
    this.text += space;
    return space;
  }

  /**
   * @param {number} position
   * @param {Cell[]} cells
   * @param {Placed[]} words
   */
  #table(position, cells, words) {
    const doubtful = words.filter(({ conf = 1 }) => conf < DOUBTFUL_BELOW);
    const placed = cells.map((cell) => {
      this.#space(cell.column ? "\t" : "\n");
      return { ...cell, piece: this.#piece(cell, doubtful.filter((word) => holds(cell.bbox, word))) };
    });
    this.#space("\n");
    this.parts.push({ position, cells: placed });
  }

  /**
   * @param {Placed} line
   * @param {Placed[]} words
   * @returns {Piece}
   */
  #piece({ text, bbox, conf }, words) {
    const start = this.text.length;
    const piece = { id: this.pieces.length, start, end: start + text.length, conf, box: bbox ? this.#upright(bbox) : undefined };
    let at = 0;
    for (const word of words) {
      const offset = text.indexOf(word.text, at);
      if (offset < 0) continue;
      at = offset + word.text.length;
      if (word.bbox && (word.conf ?? 1) < DOUBTFUL_BELOW) {
        this.doubts.push({ start: start + offset, end: start + at, box: this.#upright(word.bbox), conf: word.conf });
      }
    }
    this.text += text;
    this.pieces.push(piece);
    return piece;
  }

  /**
   * @param {number[]} box
   * @returns {number[]}
   */
  #upright([left, top, right, bottom]) {
    const { width, height } = this.page;
    return {
      90: [top, width - right, bottom, width - left],
      180: [width - right, height - bottom, width - left, height - top],
      270: [height - bottom, left, height - top, right],
    }[this.turn] ?? [left, top, right, bottom];
  }
}

/**
 * @param {number[] | null | undefined} box
 * @param {Placed} part
 * @returns {boolean} whether the part's middle is in the box
 */
function holds(box, { bbox }) {
  if (!box || !bbox) return false;
  const [x, y] = [(bbox[0] + bbox[2]) / 2, (bbox[1] + bbox[3]) / 2];
  return box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
}

/**
 * @param {string} line
 * @param {string} text the page's, in which struck words have "~~" around them
 * @param {number} from
 * @returns {{start: number, written: string}} start is -1 for a line that is not there
 */
function locate(line, text, from) {
  if (!text.includes("~~")) return { start: text.indexOf(line, from), written: line };
  const words = line.split(" ").map((word) => `(?:~~)?${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?:~~)?`);
  const found = Object.assign(new RegExp(words.join(" "), "g"), { lastIndex: from }).exec(text);
  return { start: found?.index ?? -1, written: found?.[0] ?? line };
}
