// The chat page in Chromium.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after } from "node:test";

import { chromium } from "playwright-core";

import { pathOfTool } from "./shell.mjs";

const browser = await chromium.launch({ executablePath: pathOfTool("chromium") });
after(() => browser.close());

// The test fails on any script error or breach of the page's policy. Nothing leaves loopback.
export async function open(t, url, options) {
  const context = await browser.newContext({ viewport: { width: 1100, height: 760 }, ...options });
  await context.route((address) => address.hostname !== "127.0.0.1", (route) => route.abort());
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

// By keyboard alone, from wherever the page has put the focus.
export async function ask(page, question) {
  await page.locator("#question:focus").waitFor();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(question);
  await page.keyboard.press("Enter");
  return page.locator("article").last();
}

export async function answerTo(page, question) {
  const turn = await ask(page, question);
  await page.getByRole("button", { name: "Ask", exact: true }).waitFor();
  return turn;
}

export async function download(page, turn) {
  const [file] = await Promise.all([page.waitForEvent("download"), turn.getByText("Download CSV").press("Enter")]);
  await page.locator("#question").focus();
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}
