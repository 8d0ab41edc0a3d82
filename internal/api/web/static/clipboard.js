// Copies through the copy event. Unlike navigator.clipboard, that works over plain HTTP, and leaves a table's markup alone.

/**
 * @param {HTMLButtonElement} control says for a moment that it is done
 * @param {Record<string, string>} contents by media type
 */
export function copy(control, contents) {
  let copied = false;
  /** @param {ClipboardEvent} event */
  const fill = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    for (const [type, content] of Object.entries(contents)) event.clipboardData?.setData(type, content);
    copied = true;
  };
  addEventListener("copy", fill, true);
  getSelection()?.selectAllChildren(control); // Safari copies only while something is selected
  document.execCommand("copy");
  getSelection()?.removeAllRanges();
  removeEventListener("copy", fill, true);
  if (!copied) throw new Error("The browser did not let the page copy.");
  const label = (control.dataset.label ??= control.textContent ?? "");
  control.textContent = "Copied";
  setTimeout(() => (control.textContent = label), 1500);
}
