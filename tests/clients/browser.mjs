// The chat page in Chromium. SCREENSHOTS names a folder to save pictures in.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { after } from "node:test";

import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
});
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

export async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}
