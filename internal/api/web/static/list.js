// The list of documents, each with its progress, its error or its result.

import { ApiError } from "./api.js";
import { add, documents, onChange, remove } from "./documents.js";
import { button, byId, counted, element } from "./dom.js";
import { offerDownload } from "./download.js";
import { shareDone, underWay } from "./jobs.js";
import { describeJob, explain, report } from "./messages.js";
import { describeFields, takeFields } from "./options.js";

/** @import { Doc } from "./documents.js" */
/** @import { Fields } from "./jobs.js" */

const list = byId("documents", HTMLElement);
const downloadAll = byId("download-all", HTMLButtonElement);
const eraseAll = byId("erase-all", HTMLButtonElement);

/** @type {Map<Doc, Row>} */
const rows = new Map();

class Row {
  tick = Object.assign(element("input", ""), { type: "checkbox" });
  #name = element("a", "name");
  #state = element("span", "state");
  #options = element("small", "");
  #progress = element("progress", "");
  #actions = element("div", "actions");
  element = element("li", "card", this.tick, element("div", "about", this.#name, this.#state, this.#options), this.#actions, this.#progress);
  #phase = "";
  #doc;

  /** @param {Doc} doc */
  constructor(doc) {
    this.#doc = doc;
    this.#name.textContent = doc.name;
    this.tick.ariaLabel = `Select ${doc.name}`;
    this.#progress.ariaLabel = `Progress of ${doc.name}`;
  }

  draw() {
    const { job, refusal, sent, fields } = this.#doc;
    if (job) {
      if (job.num_pages) this.#name.href = `#${job.id}`;
      Object.assign(this.element.dataset, { id: job.id }, job.parent && { parent: job.parent });
    }
    const uploading = sent === undefined ? "Waiting to be sent" : `Sending: ${Math.round(100 * sent)}%`;
    this.#state.textContent = job ? describeJob(job) : refusal ? explain(refusal) : uploading;
    this.#state.classList.toggle("bad", Boolean(refusal || job?.error || job?.pages_unread));
    this.#options.textContent = [job && when(job.created_at), describeFields(fields)].filter(Boolean).join(" · ");
    this.#progress.hidden = job ? !underWay(job) : Boolean(refusal);
    this.#progress.value = job ? shareDone(job) : (sent ?? 0);
    // Buttons are made anew only when they change, or they would lose the focus.
    const phase = refusal ? "refused" : job && !underWay(job) ? job.status : "busy";
    if (phase !== this.#phase) this.#actions.replaceChildren(...this.#buttons((this.#phase = phase)));
  }

  /**
   * @param {string} phase
   * @returns {HTMLElement[]}
   */
  #buttons(phase) {
    const doc = this.#doc;
    const named = (/** @type {string} */ label, /** @type {() => unknown} */ act) => {
      return Object.assign(button(label, act), { ariaLabel: `${label}: ${doc.name}` });
    };
    if (phase === "refused") {
      const locked = doc.refusal instanceof ApiError && doc.refusal.code === "password_required";
      return [locked ? this.#passwordForm() : named("Try again", () => again(doc, takeFields())), named("Remove", () => remove(doc))];
    }
    return [
      ...(phase === "done" ? [named("Download", () => offerDownload([doc]))] : []),
      ...(phase !== "busy" && doc.file ? [named("Read again", () => again(doc, takeFields()))] : []),
      named("Erase", () => confirmErase([doc])),
    ];
  }

  /** @returns {HTMLElement} */
  #passwordForm() {
    const input = Object.assign(element("input", ""), { type: "password", placeholder: "Password", required: true, autocomplete: "off" });
    input.ariaLabel = `Password of ${this.#doc.name}`;
    const form = element("form", "group", input, element("button", "primary", "Open"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      again(this.#doc, { ...this.#doc.fields, password: input.value });
    });
    return form;
  }
}

/**
 * @param {string} time
 * @returns {string}
 */
function when(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * @param {Doc} doc
 * @param {Fields} fields
 */
function again(doc, fields) {
  const { password } = doc.fields;
  if (doc.file) add(doc.file, doc.name, password ? { password, ...fields } : fields);
  if (!doc.job) remove(doc);
}

/** @param {Doc[]} docs */
export async function confirmErase(docs) {
  const what = docs.length === 1 ? `“${docs[0].name}” and its text` : `${docs.length} documents and their text`;
  if (!confirm(`Erase ${what} from the server? This cannot be undone.`)) return;
  for (const doc of docs) doc.upload?.abort();
  for (const doc of docs) if (documents.has(doc)) await remove(doc);
}

/** @returns {Doc[]} those that are ticked, or all if none is */
function chosen() {
  const ticked = [...documents].filter((doc) => rows.get(doc)?.tick.checked);
  return ticked.length ? ticked : [...documents];
}

/** @param {Doc[]} docs are ticked, so that one download is of these and not of older ones too */
export function select(docs) {
  const these = new Set(docs.length < documents.size ? docs : []);
  for (const [doc, row] of rows) row.tick.checked = these.has(doc);
}

function drawHead() {
  const all = [...documents];
  const busy = all.filter(({ job, upload }) => upload || (job && underWay(job))).length;
  const failed = all.filter(({ job, refusal }) => refusal || job?.error).length;
  byId("recent", HTMLElement).hidden = !all.length;
  const counts = [counted(all.length, "file"), busy && `${busy} still to read`, failed && `${failed} not read`];
  byId("totals", HTMLElement).textContent = counts.filter(Boolean).join(" · ");
  const docs = chosen();
  const which = docs.length === all.length ? "all" : `${docs.length} selected`;
  downloadAll.textContent = `Download ${which}`;
  eraseAll.textContent = `Erase ${which}`;
  downloadAll.disabled = !docs.some(({ job }) => job?.status === "done");
}

let headTimer = 0;

onChange((doc) => {
  let row = rows.get(doc);
  if (!documents.has(doc)) {
    row?.element.remove();
    rows.delete(doc);
  } else {
    if (!row) rows.set(doc, (row = new Row(doc)));
    row.draw();
    if (!row.element.isConnected) insert(row.element);
  }
  headTimer ||= setTimeout(() => {
    headTimer = 0;
    drawHead();
  }, 20);
});

/** @type {Element | null} the last row of the files that are being added together */
let lastAdded = null;

/** @param {HTMLElement} row goes on top if it is new, after the file that holds it, or else by its age, which its id tells */
function insert(row) {
  const { id, parent } = row.dataset;
  const family = parent ? [...list.querySelectorAll(`[data-id="${parent}"], [data-parent="${parent}"]`)].at(-1) : null;
  if (family) return family.after(row);
  if (id) {
    let before = list.lastElementChild;
    while (before instanceof HTMLElement && (before.dataset.parent ?? before.dataset.id ?? id) < id) before = before.previousElementSibling;
    list.insertBefore(row, before ? before.nextSibling : list.firstChild);
    return;
  }
  list.insertBefore(row, lastAdded ? lastAdded.nextSibling : list.firstChild);
  lastAdded = row;
  queueMicrotask(() => (lastAdded = null));
}

list.addEventListener("change", drawHead);
downloadAll.addEventListener("click", () => offerDownload(chosen()));
eraseAll.addEventListener("click", () => confirmErase(chosen()).catch(report));
