// The chat page in Chromium, with a real issuer and a scripted model. SCREENSHOTS names a folder to save pictures in.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { URL } from "node:url";

import { chromium } from "playwright-core";

import { answers, declines, startGateway, staysSilent } from "./gateway.mjs";
import { demoCatalog, eventually, startServer } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";

const markup = "<img src=x onerror=alert(1)>";
const byState = "¿Cuántos expedientes hay en cada estado?";
const pending = "¿Cuántos expedientes están en estado pendiente?";
const script = {
  [byState]: answers(
    "SELECT estado, count(*) AS expedientes FROM vw_expedientes_resumen GROUP BY 1 ORDER BY 2 DESC, 1",
    "Hay 60 expedientes resueltos, 40 pendientes, 20 archivados y 20 en revisión.",
  ),
  [pending]: answers("SELECT count(*) FROM vw_expedientes_resumen WHERE estado = 'pendiente'", "Hay 40."),
  [markup]: answers(
    `SELECT '${markup}' AS "=<b>", '=1+1' AS "2", -5 AS "1", NULL AS n, E'ñ "q",\\n' AS __proto__, 9007199254740993 AS big`,
    markup,
  ),
  "Every order.": answers("SELECT * FROM orders ORDER BY id", "That is all of them."),
  "Delete them.": declines("write", "I only read."),
  "Wait.": staysSilent,
};

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
});
after(() => browser.close());

// The test fails on any script error or breach of the page's policy. Nothing leaves loopback.
async function open(t, url, options) {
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
async function ask(page, question) {
  await page.locator("#question:focus").waitFor();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(question);
  await page.keyboard.press("Enter");
  return page.locator("article").last();
}

async function answerTo(page, question) {
  const turn = await ask(page, question);
  await page.getByRole("button", { name: "Ask", exact: true }).waitFor();
  return turn;
}

async function download(page, turn) {
  const [file] = await Promise.all([page.waitForEvent("download"), turn.getByText("Download CSV").press("Enter")]);
  await page.locator("#question").focus();
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

test("the chat page", async (t) => {
  const gateway = await startGateway(t, script);
  const { server } = await startWithIssuer(t, { more: gateway.settings });
  const page = await open(t, server.url);

  await t.test("has a strict policy", async () => {
    const policy = (await fetch(server.url)).headers.get("content-security-policy");
    assert.match(policy, /^default-src 'none'; script-src 'self'; style-src 'self';/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  });

  await t.test("takes no code that it did not ask for", async () => {
    await page.goto(`${server.url}/?code=planted&state=planted`);
    assert.match(await page.getByRole("alert").innerText(), /not started on this page/);
    await photograph(page, "signed-out");
  });

  await t.test("signs in with PKCE, and stores nothing", async () => {
    const authorization = page.waitForRequest(/\/auth\?/);
    await page.keyboard.press("Enter");
    assert.equal(new URL((await authorization).url()).searchParams.get("code_challenge_method"), "S256");
    await page.locator("[name=login]").fill("ana");
    await page.locator("[name=password]").fill("any");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByRole("button", { name: pending }).waitFor();
    assert.equal(page.url(), `${server.url}/`);
    assert.equal(await page.evaluate("localStorage.length + sessionStorage.length"), 0);
    await photograph(page, "start");
  });

  await t.test("shows a view's columns, and asks an example as the person who signed in", async () => {
    await page.getByText("agent.vw_expedientes_resumen").press("Enter");
    await page.getByText("pendiente, en_revisión, resuelto, archivado").waitFor();
    await page.getByRole("button", { name: pending }).press("Enter");
    assert.equal(await page.getByRole("cell").innerText(), "40");
    assert.equal(await page.locator("figure").count(), 0);
    await eventually(() => server.events().some(({ actor, question }) => actor === "ana" && question === pending));
  });

  await t.test("sends the history with a follow-up, until a new conversation starts", async () => {
    await answerTo(page, byState);
    assert.equal(gateway.requests.at(-1).messages[1].content, pending);
    await page.getByText("New conversation").press("Enter");
    await answerTo(page, byState);
    assert.equal(gateway.requests.at(-1).messages[1].content, byState);
  });

  await t.test("draws labels and numbers to scale, beside the explanation and the SQL", async () => {
    const widths = await page.locator(".bar").evaluateAll((bars) => bars.map((bar) => bar.offsetWidth));
    assert.deepEqual(widths.map((width) => Math.round((60 * width) / widths[0])), [60, 40, 20, 20]);
    assert.match(await page.locator(".explanation").innerText(), /^Hay 60 expedientes/);
    assert.match(await page.locator("pre").innerText(), /^SELECT estado/);
    await photograph(page, "chat");
  });

  await t.test("keeps questions, words and cells as text, in the page and in the CSV", async () => {
    const turn = await answerTo(page, markup);
    assert.deepEqual(await turn.locator("h2, .explanation").allTextContents(), [markup, markup]);
    assert.deepEqual(await turn.locator("td").allTextContents(), [markup, "=1+1", "-5", "NULL", 'ñ "q",\n', "9007199254740993"]);
    assert.equal(await page.locator("img, b").count(), 0);
    assert.equal(
      (await download(page, turn)).text,
      `\uFEFF"'=<b>","2","1","n","__proto__","big"\r\n"${markup}","'=1+1",-5,,"ñ ""q"",\n",9007199254740993\r\n`,
    );
  });

  await t.test("states a truncation, even in the CSV's name", async () => {
    const turn = await answerTo(page, "Every order.");
    assert.match(await turn.getByRole("note").innerText(), /^TRUNCATED/);
    await photograph(page, "truncated");
    assert.match((await download(page, turn)).name, /^answer-first-\d+-rows\.csv$/);
  });

  await t.test("shows a decline and an error, and keeps a question that failed", async () => {
    assert.match(await (await answerTo(page, "Delete them.")).innerText(), /I only read\.\s+Not answered/);
    const failed = await answerTo(page, "Unscripted.");
    assert.match(await failed.getByRole("alert").innerText(), /status 404.*model\.url/);
    assert.equal(await page.locator("#question").inputValue(), "Unscripted.");
  });

  await t.test("stops a question, all the way to the model", async () => {
    for (const stop of [() => page.keyboard.press("Escape"), () => page.getByText("Stop", { exact: true }).click()]) {
      const turn = await ask(page, "Wait.");
      await turn.getByText("Asking the model").waitFor();
      await eventually(() => gateway.waiting === 1);
      await photograph(page, "waiting");
      await stop();
      await turn.getByText("Stopped.").waitFor();
      await eventually(() => gateway.waiting === 0);
    }
  });

  await t.test("offers to sign in again when the token is refused", async () => {
    await page.route("**/api/chat", (route) =>
      route.continue({ headers: { ...route.request().headers(), authorization: "Bearer stale" } }),
    );
    assert.match(await (await ask(page, pending)).getByRole("alert").innerText(), /Sign in again/);
    await page.locator("#sign-in:focus").waitFor();
  });
});

test("the chat page fits a phone, and needs no sign-in under --no-auth", async (t) => {
  const gateway = await startGateway(t, script);
  const catalog = demoCatalog.replace("row_format: objects", "row_format: arrays") + gateway.settings;
  const server = await startServer(t, { catalog, flags: ["--no-auth"] });
  const page = await open(t, server.url, { viewport: { width: 360, height: 740 }, hasTouch: true, colorScheme: "dark" });
  assert.equal(await (await answerTo(page, byState)).getByRole("cell").first().innerText(), "resuelto");
  await photograph(page, "phone");
  await answerTo(page, "Every order.");
  await photograph(page, "phone-wide-table");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
});
