// The picture of a page, upright, with a box around each line and each doubt.

import { getFile, sleep } from "./api.js";
import { element, svg } from "./dom.js";
import { explain } from "./messages.js";

/** @import { PageModel, Piece } from "./page-model.js" */

// Pages that are only scrolled past should not cost the server a render.
const SETTLE_MS = 120;

/**
 * @param {string} job
 * @param {PageModel} model
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement>} a canvas, or the reason that there is none
 */
export async function loadPicture(job, { page, turn }, signal) {
  await sleep(SETTLE_MS);
  try {
    const image = await createImageBitmap(await getFile(`v1/jobs/${job}/pages/${page.index}/image`, { signal }));
    const canvas = element("canvas", "");
    [canvas.width, canvas.height] = turn % 180 ? [image.height, image.width] : [image.width, image.height];
    canvas.role = "img";
    canvas.ariaLabel = `Picture of page ${page.index + 1}`;
    const context = canvas.getContext("2d");
    context?.translate(canvas.width / 2, canvas.height / 2);
    context?.rotate((-turn * Math.PI) / 180);
    context?.drawImage(image, -image.width / 2, -image.height / 2);
    image.close();
    return canvas;
  } catch (error) {
    return element("p", "", `There is no picture of this page. ${explain(error).replace(/^Page \d+ cannot be shown: /, "")}`);
  }
}

/**
 * @param {Piece} piece
 * @returns {string}
 */
function tone({ conf = 1 }) {
  return conf >= 0.95 ? "sure" : "unsure";
}

/**
 * @param {PageModel} model
 * @returns {SVGElement}
 */
export function drawBoxes({ width, height, pieces, doubts, page }) {
  const layer = svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" });
  const skew = page.meta?.skew ?? 0;
  for (const piece of pieces) {
    if (piece.box) layer.append(svg("rect", { ...outline(piece.box, skew), class: tone(piece), "data-piece": piece.id }));
  }
  doubts.forEach(({ box, conf }, i) => {
    layer.append(svg("rect", { ...outline(box, skew), class: conf === undefined ? "doubt unread" : "doubt", "data-doubt": i }));
  });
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
