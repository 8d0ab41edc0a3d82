// Ties the page together. The address's fragment names the open document, so Back, a reload and a bookmark all work.

import { add, documents, find, onChange, restore, watchJobs } from "./documents.js";
import { byId } from "./dom.js";
import { onFiles } from "./intake.js";
import { select } from "./list.js";
import { clearProblem, explain, report } from "./messages.js";
import { close, current, open } from "./open.js";
import { loadChoices, takeFields } from "./options.js";
import "./sign-in.js";
import { watchServer } from "./status.js";

/** @import { Doc } from "./documents.js" */

/** @type {Doc | undefined} a file that came alone, and opens once it is accepted */
let awaited;

async function route() {
  const { hash } = location;
  const id = /^#(job_\w+)$/.exec(hash)?.[1];
  const doc = id ? await find(id) : undefined;
  if (hash !== location.hash) return;
  awaited = undefined;
  close();
  byId("home", HTMLElement).hidden = Boolean(doc);
  byId("document", HTMLElement).hidden = !doc;
  document.title = doc ? `${doc.name} · Quire` : "Quire";
  if (doc?.job) await open(doc, doc.job);
  else if (id) report("That document is no longer on the server.");
}

onFiles((files) => {
  clearProblem();
  const fields = takeFields();
  const docs = files.map(({ file, name }) => add(file, name, fields));
  awaited = docs.length === 1 ? docs[0] : undefined;
  if (awaited) return;
  select(docs);
  location.hash = "";
});

onChange((doc) => {
  if (doc === current && !documents.has(doc)) location.hash = "";
  if (doc !== awaited || doc.upload) return;
  awaited = undefined;
  if (doc.job) location.hash = doc.job.members ? "" : doc.job.id; // the list has the files inside it
  else if (current) report(`${doc.name} was not read. ${explain(doc.refusal)}`); // its row is not in view
});

addEventListener("hashchange", () => {
  clearProblem();
  route();
});
addEventListener("error", (event) => event.error && report(event.error));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});

watchServer();
watchJobs();
loadChoices();
restore();
route();
