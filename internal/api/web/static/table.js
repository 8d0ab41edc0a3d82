// A page's table: shown as one, copied as cells, and downloaded.

import { copy } from "./clipboard.js";
import { button, element } from "./dom.js";

/** @import { Cell } from "./jobs.js" */
/** @import { Piece, Table } from "./page-model.js" */

/** As in the server's XLSX: what can be read in only one way, and loses no digit as a number. */
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d{0,8})(?:\.\d\d)?$/;

/**
 * @template {Cell} C
 * @param {C[]} cells
 * @returns {C[][]}
 */
function rowsOf(cells) {
  /** @type {C[][]} */
  const rows = [];
  for (const cell of cells) {
    while (rows.length < cell.row + cell.row_span) rows.push([]);
    rows[cell.row].push(cell);
  }
  return rows;
}

/**
 * @param {string} text
 * @returns {string}
 */
function escaped(text) {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * @param {Cell[]} cells
 * @returns {string} HTML that tells Excel, LibreOffice and Google Sheets, each in its way, which cells are text
 */
function asHTML(cells) {
  const cellHTML = (/** @type {Cell} */ { text, row_span: rows, column_span: columns }) => {
    const asText = ` style='mso-number-format:"\\@"' sdnum="1033;0;@" data-sheets-value="${escaped(JSON.stringify({ 1: 2, 2: text }))}"`;
    const asNumber = ` sdval="${text}" sdnum="1033;0;0${text.includes(".") ? ".00" : ""}"`;
    return `<td rowspan="${rows}" colspan="${columns}"${PLAIN_NUMBER.test(text) ? asNumber : asText}>${escaped(text)}</td>`;
  };
  return `<meta charset="utf-8"><table>${rowsOf(cells).map((row) => `<tr>${row.map(cellHTML).join("")}</tr>`).join("")}</table>`;
}

/**
 * @param {Cell[]} cells
 * @returns {string} with tabs between the cells, and an apostrophe before what a spreadsheet would work out or unquote
 */
function asText(cells) {
  return rowsOf(cells).map((row) => {
    /** @type {string[]} */
    const texts = [];
    for (const { column, text } of row) {
      texts[column] = text.trim().replace(/\s+/g, " ").replace(/^(?![+-][\d.,]*%?$)[=+\-@"＝＋－＠]/, "'$&");
    }
    return texts.join("\t");
  }).join("\n");
}

/**
 * @param {Table} table
 * @param {(piece: Piece) => Node} drawPiece
 * @param {(format: string) => Promise<void>} download
 * @returns {HTMLElement}
 */
export function drawTable({ cells }, drawPiece, download) {
  const rows = rowsOf(cells).map((row) => element("tr", "", ...row.map((cell) => {
    const drawn = element(cell.header && cell.text ? "th" : "td", "", drawPiece(cell.piece));
    return Object.assign(drawn, { rowSpan: cell.row_span, colSpan: cell.column_span });
  })));
  const actions = element("div", "actions",
    button("Copy table", (control) => copy(control, { "text/html": asHTML(cells), "text/plain": asText(cells) })),
    button("CSV", () => download("csv")),
    button("XLSX", () => download("xlsx")));
  return element("div", "table", actions, element("table", "", element("tbody", "", ...rows)));
}
