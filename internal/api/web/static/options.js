// The options for reading. Those that are set show even while the form is folded.

import { getJSON } from "./api.js";
import { byId } from "./dom.js";
import { report } from "./messages.js";

/** @import { Fields } from "./jobs.js" */

const STORED = "quire.options";

const form = byId("options", HTMLFormElement);
const pages = byId("chosen-pages", HTMLInputElement);
const engine = byId("engine", HTMLSelectElement);
const language = byId("lang", HTMLSelectElement);

/** @type {Fields} */
const stored = JSON.parse(localStorage.getItem(STORED) ?? "{}");

/** @returns {Fields} */
function values() {
  return Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value));
}

/**
 * @param {string} typed pages as a person lists them, from 1
 * @returns {string} as the API takes them, from 0
 */
function parsePages(typed) {
  const text = typed.normalize("NFKC").toLowerCase().trim().replace(/\s*(?:[\p{Pd}−]|\.\.|to)\s*/gu, "-");
  if (text === "all") return "";
  return text.split(/(?:[\s,;]|and)+/).filter(Boolean).map((part) => {
    const [, first, dash = "", last] = /^(\d{1,9})(?:(-)(\d{1,9})?)?$/.exec(part) ?? [];
    if (!(Number(first) >= 1) || Number(last) < Number(first)) {
      throw new Error(`“${part}” is not a page or a range of pages. They count from 1: write “all”, or a list such as 1, 3-5.`);
    }
    return `${Number(first) - 1}${dash}${last ? Number(last) - 1 : ""}`;
  }).join(",");
}

/** @returns {Fields} the fields for the files that are sent now. A choice of pages holds only for those. */
export function takeFields() {
  const { pages: typed = "", ...fields } = values();
  try {
    const chosen = parsePages(typed);
    pages.value = "";
    changed();
    return chosen ? { ...fields, pages: chosen } : fields;
  } catch (error) {
    byId("options-fold", HTMLDetailsElement).open = true;
    throw error;
  }
}

/**
 * @param {Fields} fields as they were sent
 * @returns {string}
 */
export function describeFields(fields) {
  return describe({ ...fields, pages: fields.pages?.replace(/\d+/g, (n) => String(Number(n) + 1)) });
}

/**
 * @param {Fields} fields
 * @returns {string}
 */
function describe(fields) {
  const chosen = [...form.querySelectorAll("select")].map(({ name, options }) => {
    return fields[name] && ([...options].find(({ value }) => value === fields[name])?.text ?? fields[name]);
  });
  return [fields.pages && `Pages: ${fields.pages}`, ...chosen].filter(Boolean).join(" · ");
}

function changed() {
  localStorage.setItem(STORED, JSON.stringify(values()));
  byId("options-set", HTMLElement).textContent = describe(values());
}

/**
 * @param {HTMLSelectElement} select
 * @param {HTMLOptionElement[]} options follow its first
 */
function offer(select, options) {
  const { value } = select;
  select.replaceChildren(select.options[0], ...options);
  select.value = options.some((option) => option.value === value) ? value : "";
}

async function loadLanguages() {
  /** @type {{data: {id: string, name: string, native_name: string}[]}} */
  const { data } = await getJSON(`v1/ocr/languages?${new URLSearchParams({ engine: engine.value })}`);
  offer(language, data.map(({ id, name, native_name: own }) => new Option(own && own !== name ? `${name} (${own})` : name, id)));
  changed();
}

/** Offers the engines and the languages that this server has. */
export async function loadChoices() {
  /** @type {{data: {id: string, enabled: boolean}[]}} */
  const { data } = await getJSON("v1/ocr/engines");
  offer(engine, data.filter(({ enabled }) => enabled).map(({ id }) => new Option(id)));
  await loadLanguages();
}

for (const [name, value] of Object.entries(stored)) {
  const control = form.elements.namedItem(name);
  if (control === engine || control === language) /** @type {HTMLSelectElement} */ (control).add(new Option(value));
  if (control instanceof HTMLInputElement || control instanceof HTMLSelectElement) control.value = value;
}
changed();
form.addEventListener("input", changed);
form.addEventListener("change", changed);
form.addEventListener("submit", (event) => event.preventDefault());
engine.addEventListener("change", () => loadLanguages().catch(report));
