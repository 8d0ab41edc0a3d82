// Finds a phrase as a person means it: across lines and hyphens, whatever its case, accents and quotes.

/** @import { Span } from "./page-model.js" */

/** @type {Record<string, string>} Letters that Unicode does not take apart. */
const LIKE = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ς: "σ" };

/**
 * @param {string} character
 * @returns {string}
 */
function foldCharacter(character) {
  if (/[‘’‚‛ʼ′`´]/.test(character)) return "'";
  if (/[“”„‟«»″]/.test(character)) return '"';
  if (/[\p{Pd}−\u00ad]/u.test(character)) return "-";
  // Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks are letters.
  const bare = character.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]|[\u05b0-\u05bd]|[\u064b-\u0652]|\p{Cf}/gu, "");
  return LIKE[bare] ?? bare.normalize("NFC");
}

/** @type {Map<string, string>} */
const folded = new Map();

/**
 * @param {string} text
 * @returns {string}
 */
export function fold(text) {
  return text.replace(/[^\0-_a-~]/gu, (character) => {
    if (!folded.has(character)) folded.set(character, foldCharacter(character));
    return folded.get(character) ?? "";
  }).toLowerCase();
}

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}。、]/u;

/**
 * @param {string} query
 * @returns {RegExp | null} for text that is folded
 */
export function patternOf(query) {
  const words = fold(query.normalize("NFC")).trim();
  if (!words) return null;
  // A space or a hyphen between two words stands for either.
  const tokens = words.match(/(?<=[^\s-])[\s-]+(?=[^\s-])|[^]/gu) ?? [];
  const isGap = (/** @type {number} */ i) => i > 0 && i < tokens.length - 1 && /^[\s-]+$/.test(tokens[i]);
  const source = tokens.map((token, i) => {
    if (isGap(i)) return "[\\s-]+";
    const lineBreak = i === 0 || isGap(i - 1) ? "" : UNSPACED.test(token) ? "\\s*" : "(?:-\\n+)?";
    return lineBreak + token.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return new RegExp(source.join(""), "gu");
}

/**
 * @param {string} text
 * @param {RegExp} pattern
 * @returns {Span[]} where the hits are in the text before it was folded
 */
export function findHits(text, pattern) {
  /** @type {number[]} */
  const origins = [];
  let at = 0;
  for (const character of text) {
    origins.push(...Array(fold(character).length).fill(at));
    at += character.length;
  }
  return [...fold(text).matchAll(pattern)].map(({ index, 0: { length } }) => {
    let next = index + length;
    while (origins[next] === origins[next - 1] && next < origins.length) next++; // to the end of a ligature
    return { start: origins[index], end: origins[next] ?? text.length };
  });
}
