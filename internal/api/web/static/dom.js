// Helpers for building the page. Text only ever goes in as text nodes.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @returns {SVGElement}
 */
export function svg(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A button that shows that it is busy until its action has ended. One that fails is an unhandled rejection, which the page reports.
 * @param {string} label
 * @param {(button: HTMLButtonElement) => unknown} act
 * @returns {HTMLButtonElement}
 */
export function button(label, act) {
  const made = element("button", "", label);
  made.type = "button";
  made.addEventListener("click", () => whileBusy(made, () => act(made)));
  return made;
}

/**
 * @param {HTMLButtonElement} control
 * @param {() => unknown} act
 */
export async function whileBusy(control, act) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await act();
  } finally {
    control.ariaBusy = "false";
  }
}

/**
 * @param {Blob} content
 * @param {string} name
 */
export function save(content, name) {
  const link = Object.assign(element("a", ""), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {string} name
 * @returns {string} without its folders and its extension
 */
export function stem(name) {
  return name.replace(/^.*\/|\.[^./]*$/g, "");
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key belongs to a field or to a dialog
 */
export function isTyping({ target }) {
  return target instanceof Element && Boolean(target.closest("input, select, dialog"));
}
