// The curl line that gets the same result as a download.

/** @import { Fields } from "./jobs.js" */

/**
 * @param {string} word
 * @returns {string} the word as a shell must be given it
 */
function quoted(word) {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Secrets are left to variables, so that the line can be shared.
 * @param {string} input
 * @param {Fields} fields
 * @param {string} output
 * @returns {string}
 */
export function curlLine(input, fields, output) {
  // curl has its own quoting for a file name, in which ";" and "," would mean something.
  const name = /[;,"]/.test(input) ? `"${input.replace(/["\\]/g, "\\$&")}"` : input;
  const words = ["curl", "--fail-with-body", '-H "Authorization: Bearer $QUIRE_TOKEN"', "-F", quoted(`file=@${name}`)];
  for (const [field, value] of Object.entries(fields)) {
    if (field === "password") words.push('--form-string "password=$PDF_PASSWORD"');
    else words.push(/^[\w+,-]*$/.test(value) ? "-F" : "--form-string", quoted(`${field}=${value}`));
  }
  return [...words, "-o", quoted(output), quoted(new URL("v1/ocr", location.href).href)].join(" ");
}
