// Uses the web page as a person would: run.mjs BROWSER PROGRAM URL TOKEN FOLDER LONG_JOB [GROUP].

import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";

import * as groups from "./groups.mjs";
import { PREFIX, startProxy } from "./proxy.mjs";
import { HOST, Tab, launch } from "./tab.mjs";

const [name, program, url, token, folder, longJob, only] = process.argv.slice(2);
const downloads = mkdtempSync(join(folder, "downloads"));
const proxy = await startProxy(url);
const browser = await launch(name, program, downloads);
const home = `http://${HOST}:${proxy.port}${PREFIX}/`;

try {
  for (const [width, height] of [[1280, 800], [375, 700]]) {
    const newTab = async () => {
      const tab = new Tab(await browser.newPage(), downloads);
      await tab.page.setViewport({ width, height });
      await tab.page.goto(home);
      await tab.sees("#sign-in label", "This server needs a token");
      await tab.type("#token", token);
      await tab.press("Enter");
      await tab.sees("#sign-out", "Sign out");
      return tab;
    };
    const given = { tab: await newTab(), newTab, proxy, home, token, longJob, name, width, file: (...parts) => join(folder, ...parts) };
    for (const [title, group] of Object.entries(groups).filter(([title]) => !only || title === only)) {
      console.log(`${name} at ${width}: ${title}`);
      await given.tab.page.evaluate("localStorage.clear()");
      await given.tab.page.goto(home);
      await group(given);
      assert.deepEqual([...given.tab.surprises, ...(await given.tab.texts("#problem"))], []);
    }
    await given.tab.page.close();
  }
} finally {
  await browser.close();
  proxy.close();
}
