// Calls the API from another origin's page, and prints what that can see: origin.mjs PROGRAM PAGE URL TOKEN FILE.

import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";

import { launch } from "./tab.mjs";

const [program, page, url, token, path] = process.argv.slice(2);
const browser = await launch("chrome", program, tmpdir());

try {
  const tab = await browser.newPage();
  await tab.goto(page);
  console.log(await tab.evaluate(async (url, token, bytes) => {
    const body = new FormData();
    body.append("file", new Blob([Uint8Array.from(bytes)]));
    try {
      const reply = await fetch(`${url}/v1/ocr?format=text`, { method: "POST", body, headers: { Authorization: `Bearer ${token}` } });
      return `${reply.status} ${reply.headers.has("X-Request-Id")} ${await reply.text()}`;
    } catch {
      return "blocked";
    }
  }, url, token, [...readFileSync(path)]));
} finally {
  await browser.close();
}
