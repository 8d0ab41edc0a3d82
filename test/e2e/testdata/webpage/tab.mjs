// A browser's tab, with the few things that a person does in one.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const require = createRequire(new URL("../../../../.cache/node-tests/", import.meta.url));
const PATIENCE_MS = 120_000;

// No browser takes this name for a secure origin, so the page is tested as it works over plain HTTP.
export const HOST = "quire.test";

export function launch(browser, executablePath, downloads) {
  const own = browser === "firefox"
    ? { extraPrefsFirefox: {
      "network.dns.localDomains": HOST, "browser.download.folderList": 2, "browser.download.dir": downloads,
      "browser.download.alwaysOpenPanel": false, "pdfjs.disabled": true, "dom.block_download_insecure": false,
    } }
    : {
      args: ["--no-sandbox", `--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND`],
      downloadBehavior: { policy: "allow", downloadPath: downloads },
    };
  return require("puppeteer-core").launch({ browser, executablePath, timeout: PATIENCE_MS, ...own });
}

/** Tries a check until it passes. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(40)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Tab {
  surprises = [];
  /** The answer to the next question that the page asks. Any other question is a surprise. */
  answer = undefined;

  constructor(page, downloads) {
    this.page = page;
    this.downloads = downloads;
    page.on("pageerror", (error) => this.surprises.push(error.message));
    page.on("request", (request) => /^(blob:|data:|http:\/\/quire\.test:)/.test(request.url()) || this.surprises.push(request.url()));
    page.on("dialog", (dialog) => {
      if (this.answer === undefined) this.surprises.push(dialog.message());
      const answered = this.answer ? dialog.accept() : dialog.dismiss();
      this.answer = undefined;
      return answered;
    });
  }

  /** The text of each element that shows. */
  texts(selector) {
    return this.page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent));
  }

  /** Waits until the elements that show have these texts, or patterns. */
  sees(selector, ...expected) {
    return eventually(async () => {
      const texts = await this.texts(selector);
      assert.deepEqual(texts.map((text, i) => (expected[i]?.test?.(text) ? expected[i] : text)), expected, `${selector}: ${JSON.stringify(texts)}`);
    });
  }

  click(selector) {
    return eventually(async () => {
      await this.page.$eval(selector, (control) => {
        if (control.disabled || !control.checkVisibility()) throw new Error(`${control.outerHTML} cannot be clicked`);
        control.scrollIntoView({ block: "center" });
      });
      await this.page.click(selector);
    });
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.down(key);
    for (const key of keys.reverse()) await this.page.keyboard.up(key);
  }

  async type(selector, text) {
    await this.page.focus(selector);
    await this.press("Control", "a");
    await this.page.keyboard.type(text);
  }

  async choose(...paths) {
    await (await this.page.$("#files")).uploadFile(...paths);
  }

  /** Drops or pastes files, given by name. */
  give(kind, files) {
    return this.page.evaluate((kind, files) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of files) transfer.items.add(new File([Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0))], name));
      document.dispatchEvent(Object.assign(new Event(kind), { dataTransfer: transfer, clipboardData: transfer }));
    }, kind, Object.entries(files).map(([name, path]) => [name, readFileSync(path, "base64")]));
  }

  /** What a paste gets from the real clipboard. */
  async clipboard() {
    const field = await this.page.evaluateHandle(() => {
      const field = (document.querySelector("dialog[open]") ?? document.body).appendChild(document.createElement("div"));
      field.contentEditable = "true";
      field.focus({ preventScroll: true });
      field.onpaste = (event) => {
        event.preventDefault();
        Object.assign(field.dataset, { text: event.clipboardData?.getData("text/plain"), html: event.clipboardData?.getData("text/html") });
      };
      return field;
    });
    await this.press("Control", "v");
    return field.evaluate((field) => (field.remove(), { ...field.dataset }));
  }

  /** Waits for a download, and takes it out of the browser's folder. */
  downloaded(name) {
    const path = join(this.downloads, name);
    return eventually(() => {
      const all = readdirSync(this.downloads);
      assert.ok(existsSync(path) && statSync(path).size && all.length === 1, `${name} is not among ${all}`);
      const content = readFileSync(path);
      rmSync(path);
      return content;
    });
  }

  /** Waits until nothing covers an element, and it is on the screen. */
  inView(selector) {
    return eventually(async () => assert.ok(await this.page.$eval(selector, (part) => {
      const { x, y, width, height } = part.getClientRects()[0];
      return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }), `${selector} is not in view`));
  }

  /** Fails for a serious finding of axe-core, and for a page that is wider than the screen. */
  async isAccessible() {
    if (!(await this.page.evaluate("'axe' in window"))) await this.page.evaluate(require("axe-core").source);
    const { violations } = await this.page.evaluate("axe.run({ resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`), []);
    assert.ok(await this.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways");
  }
}
