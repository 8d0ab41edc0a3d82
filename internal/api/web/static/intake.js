// Takes the files that are chosen, dropped or pasted, and those in folders.

import { byId } from "./dom.js";
import { report } from "./messages.js";

/** @typedef {{file: File, name: string}} Given */

// What file managers leave in a folder.
const HIDDEN = /(?:^|\/)(?:\.|Thumbs\.db$|desktop\.ini$)/i;

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Given[]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {Given[]} */
  let found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} A folder comes a hundred entries at a time. */
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return found;
    found = found.concat(...(await Promise.all(some.filter(({ name }) => !HIDDEN.test(name)).map(filesIn))));
  }
}

/**
 * @param {DataTransfer | null} transfer
 * @returns {Promise<Given[]>[]} what each file or folder in it holds
 */
function contents(transfer) {
  return [...(transfer?.items ?? [])].flatMap((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return [filesIn(entry)];
    return file ? [Promise.resolve([{ file, name: file.name }])] : [];
  });
}

/** @param {(files: Given[]) => void} take */
export function onFiles(take) {
  /** @param {Promise<Given[]>[]} parts */
  const give = async (parts) => {
    if (!parts.length) return;
    const files = (await Promise.all(parts)).flat();
    if (!files.length) throw new Error("That folder has no files in it.");
    take(files.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })));
  };
  for (const picker of [byId("files", HTMLInputElement), byId("folder", HTMLInputElement)]) {
    picker.addEventListener("change", () => {
      const shown = [...(picker.files ?? [])].filter((file) => !HIDDEN.test(file.webkitRelativePath.replace(/^[^/]*/, "")));
      give([Promise.resolve(shown.map((file) => ({ file, name: file.webkitRelativePath || file.name })))]).catch(report);
      picker.value = ""; // so that the same file can be chosen again
    });
  }
  document.addEventListener("paste", (event) => {
    // Text copied from an office program comes with a picture of itself.
    if (!(event.target instanceof HTMLInputElement) || event.target.type === "file") give(contents(event.clipboardData)).catch(report);
  });
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    give(contents(event.dataTransfer)).catch(report);
  });
}
