// What people do with the page. Each group starts with no documents and no options.

import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";

import { HOST, eventually } from "./tab.mjs";

const run = promisify(execFile);

async function read(tab, path, ...state) {
  await tab.choose(path);
  await tab.sees("#name", path.split("/").at(-1));
  await tab.sees("#state", state[0] ?? /pages? read/);
}

export async function manyFilesAndNothingLost(given) {
  let { tab } = given;
  const { file, proxy } = given;
  proxy.away = true;
  await tab.give("drop", { "a.png": file("line.png"), "a.pdf": file("letter.pdf"), "noise.bin": file("noise.bin") });
  await tab.sees("#away", /cannot be reached/);
  proxy.away = false;
  await tab.sees("#documents .state", "2 pages read", "1 page read", /^[A-Z].*not/);
  await tab.sees("#away");
  await tab.sees("#totals", "3 files · 1 not read");
  await tab.isAccessible();

  await tab.click("#download-all");
  await tab.sees("#left-out", /^1 file will be left out/);
  await tab.page.select("#format", "text");
  await tab.click("#start-download");
  writeFileSync(file(`${given.name}.zip`), await tab.downloaded("quire-results.zip"));
  const unzip = "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print({n: z.read(n)[:11] for n in z.namelist()})";
  assert.equal((await run("python3", ["-c", unzip, file(`${given.name}.zip`)])).stdout, "{'a.txt': b'Invoice for', 'a (2).txt': b'From the cl'}\n");

  // Neither a refused file nor another one takes the open document away for good.
  await tab.click("#documents a");
  await tab.sees(".page:first-child .text", /^Invoice/);
  await tab.give("paste", { "noise.bin": file("noise.bin") });
  await tab.sees("#problem-text", /^noise.bin was not read/);
  await tab.sees("#name", "a.pdf");
  await tab.give("paste", { "image.png": file("line.png") });
  await tab.sees("#name", "image.png");
  await tab.page.reload();
  await tab.sees(".text", "From the clipboard");

  await tab.page.close();
  tab = given.tab = await given.newTab();
  await eventually(async () => assert.deepEqual((await tab.texts("#documents a")).sort(), ["a.pdf", "a.png", "image.png"]));
  for (const answer of [false, true]) {
    tab.answer = answer;
    await tab.click('[aria-label="Erase: image.png"]');
    await tab.sees("#totals", answer ? "2 files" : "3 files");
  }

  await tab.choose(file("a.zip"));
  await tab.sees("#documents li:nth-child(-n+3) .state", "1 of 2 files inside it read", "1 page read", /^The file is plain text/);
  tab.answer = true;
  await tab.click('[aria-label="Erase: a.zip"]');
  await tab.sees("#totals", "2 files");

  if (given.name === "chrome") { // Firefox's driver has no way to give a folder
    const session = await tab.page.createCDPSession();
    const drag = { x: 100, y: 200, data: { items: [], files: [file("pile")], dragOperationsMask: 1 } };
    for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, ...drag });
    await tab.sees("#documents li:nth-child(-n+2) a", "pile/inner/2.png", "pile/inner/10.png");
    await tab.sees("#download-all", "Download 2 selected");
  }
  tab.answer = true;
  await tab.click("#erase-all");
  await tab.sees("#totals", ...(given.name === "chrome" ? ["2 files"] : []));
}

export async function gettingThingsOut({ tab, file, proxy, token, name, width }) {
  await read(tab, file("it's a table.pdf"));
  await tab.sees(".text th", "Item", "Code", "Price");
  await tab.sees(".text tr:nth-child(2) td", "=1+1", "007", "1.70");
  await tab.sees(".text > :last-child", "The rent is ~~900~~ 1200 a month.");
  await tab.click(".table button");
  const { text, html } = await tab.clipboard();
  assert.equal(text, "Item\tCode\tPrice\n'=1+1\t007\t1.70\n<b>Petrol\t3/4\t-1.85");
  writeFileSync(file(`clipboard-${name}-${width}.xls`), html); // the name has LibreOffice open it as a spreadsheet
  await tab.click(".table button:nth-child(3)");
  writeFileSync(file(`table-${name}-${width}.xlsx`), await tab.downloaded("it's a table page 1 table 1.xlsx"));
  await tab.click(".table button:nth-child(2)");
  assert.match(String(await tab.downloaded("it's a table page 1 table 1.csv")), /^\ufeffItem,Code,Price\r\n'=1\+1,007,1.70\r\n/);
  await tab.isAccessible();

  await tab.click("#show-formatted");
  await tab.sees("#formatted h3", "Price list");
  await tab.sees("#formatted tr:last-child td", "<b>Petrol", "3/4", "-1.85");

  await tab.click("#download");
  await tab.click('[name="output_type"]');
  await tab.click("#command summary");
  await tab.isAccessible();
  let release = () => {};
  proxy.hold = new Promise((resolve) => (release = () => resolve(undefined)));
  await tab.click("#start-download");
  await tab.sees('#start-download[aria-busy="true"]', "Preparing the download…");
  release();
  assert.match(String(await tab.downloaded("it's a table.ocr.pdf")), /pdfaid:part/);

  await tab.click("#download");
  await tab.click('[name="output_type"]');
  await tab.page.select("#format", "text");
  await tab.click("#copy-command");
  const line = (await tab.clipboard()).text.replace(HOST, "127.0.0.1").replace(/ -o .* http/, ` -o ${name}.txt http`);
  const curl = (QUIRE_TOKEN) => run("sh", ["-c", line], { cwd: file(), env: { ...process.env, QUIRE_TOKEN } });
  await assert.rejects(curl("wrong"), /401/);
  await curl(token);
  await tab.click("#start-download");
  assert.deepEqual(await tab.downloaded("it's a table.txt"), readFileSync(file(`${name}.txt`)));

  await read(tab, file("signed.pdf"));
  await tab.click("#download");
  await tab.page.select("#format", "pdf");
  await tab.sees("#start-download", "Download without the signature");
  await tab.click("#start-download");
  assert.match(String(await tab.downloaded("signed.ocr.pdf")), /^%PDF/);

  await tab.click("#back");
  await tab.sees("#recent-title", "Recent documents");
  await tab.choose(file("locked.pdf"));
  await tab.sees("#documents li:first-child .state", "This PDF is locked, and needs the right password.");
  await tab.type("#documents form input", "secret");
  await tab.press("Enter");
  for (const unlock of [false, true]) {
    await tab.click('[aria-label="Download: locked.pdf"]');
    if (unlock) await tab.click("#unlock");
    await tab.click("#start-download");
    writeFileSync(file(`${name}.pdf`), await tab.downloaded("locked.ocr.pdf"));
    assert.equal(spawnSync("qpdf", ["--requires-password", file(`${name}.pdf`)]).status, unlock ? 2 : 0);
  }
  assert.doesNotMatch(await tab.page.evaluate("JSON.stringify(localStorage)"), /secret|locked/);
}

export async function search({ tab, file }) {
  await read(tab, file("letter.pdf"));
  await tab.sees("#pages script");
  await tab.press("/");
  for (const [query, count, ...marked] of [
    ["APPLES", "1 of 3", "apples"],
    ["apples <script>", "1 of 1", "apples", "<script>"],
    ["accommodated", "1 of 1", "accom-", "modated"],
    ["part time", "1 of 1", "part-time"],
    ["cafe's", "1 of 1", "Café’s"],
    ["pears", "none"],
    ["(1", "1 of 1", "(1"],
  ]) {
    await tab.type("#query", query);
    await tab.sees("#matches", count);
    await tab.sees("mark.chosen", ...marked);
  }
  await tab.type("#query", "apples");
  await tab.inView("mark.chosen");
  await tab.press("Shift", "Enter");
  await tab.sees("#matches", "3 of 3");
  await tab.inView(".page:last-child mark.chosen");
  await tab.inView("#query");
  await tab.press("Enter");
  await tab.sees("#matches", "1 of 3");
}

export async function wordsThatAPersonUses({ tab, file, token }) {
  await tab.click("#sign-out");
  await tab.sees("#sign-in label", "This server needs a token");
  await tab.type("#token", "wröng €");
  await tab.press("Enter");
  await tab.sees("#wrong-token", /does not know/);
  await tab.type("#token", token);
  await tab.press("Enter");

  await tab.click("#options-fold summary");
  await tab.sees('#lang:has([value="de"])', /German \(Deutsch\)/);
  assert.equal(await tab.page.$('#lang [value="km"]'), null); // nothing that is installed reads Khmer
  await tab.page.select("#lang", "en");
  await tab.type("#chosen-pages", "0");
  await tab.choose(file("letter.pdf"));
  await tab.sees("#problem-text", /They count from 1/);
  await tab.type("#chosen-pages", "3");
  await tab.choose(file("letter.pdf"));
  await tab.sees("#documents .state", /^This document has only 2 pages/);
  await tab.type("#chosen-pages", "2 – 2");
  await tab.page.reload();
  await tab.sees("#options-set", "Pages: 2 – 2 · English");
  await read(tab, file("letter.pdf"), "1 page read · Pages: 2-2 · English");
  await tab.sees(".page h3", /^Page 2/);
  await tab.click("#back");
  await tab.sees("#options-set", "English");
  await tab.click("#options-fold summary");
  await tab.type("#chosen-pages", "All");
  await tab.isAccessible();
  await read(tab, file("line.png"), "1 page read · English");
  await tab.sees(".page h3", "Page 1");

  await read(tab, file("sideways.png"));
  await tab.sees(".page h3 small", "shown upright");
  await tab.sees("#check", /^Check \d+ doubtful words/);
  const boxes = await tab.page.$$eval(".sheet [data-piece]", (all) => all.map((box) => box.getBoundingClientRect().toJSON()));
  assert.ok(boxes[0].width > 3 * boxes[0].height && boxes[0].y < boxes.at(-1).y, JSON.stringify(boxes));
  await tab.press("n");
  await tab.press("n");
  await tab.sees("#place", /^2 of \d+, \d+% sure/);
  await tab.sees(".text .doubt.chosen", ...(await tab.texts("#word")));
  await tab.inView(".text .doubt.chosen");
  await eventually(async () => assert.ok(await tab.page.$eval("#crop", (crop) => {
    return crop.getContext("2d").getImageData(0, 44, crop.width, 8).data.some((value, i, all) => i % 4 === 0 && value < 120 && all[i + 3]);
  }), "the crop shows no ink"));
  await tab.press("Shift", "N");
  await tab.sees("#place", /^1 of/);
  await tab.isAccessible();
}

export async function aLongDocument({ tab, home, longJob }) {
  await tab.page.goto(`${home}#${longJob}`);
  await tab.click("#copy-text");
  const { text } = await tab.clipboard();
  assert.equal(text.match(/^Sheet number \d+$/gm).length, 500);
  await tab.page.focus("#name");
  await tab.press("Control", "a");
  await tab.press("Control", "c");
  assert.equal((await tab.clipboard()).text, text);

  // A benchmark reports this. No test depends on it.
  const longest = await tab.page.evaluate(async () => {
    const query = Object(document.querySelector("#query"));
    let [last, longest] = [performance.now(), 0];
    for (let frame = 0; frame < 60; frame++) {
      if (frame < 50) scrollBy(0, document.body.scrollHeight / 50);
      else Object.assign(query, { value: "the quarterly".slice(0, frame - 49) }).dispatchEvent(new Event("input"));
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      [longest, last] = [Math.max(longest, performance.now() - last), performance.now()];
    }
    return longest;
  });
  console.log(`longest frame: ${Math.round(longest)} ms`);

  await tab.type("#query", "number 499");
  await tab.inView("mark.chosen");
  await eventually(async () => assert.ok((await tab.texts(".text:not(:empty)")).length < 10));
}
