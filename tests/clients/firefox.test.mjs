// The chat page in Debian's Firefox, from sign-in to sign-out. Puppeteer drives it, as Playwright needs a build of its own.
import assert from "node:assert/strict";
import { test } from "node:test";

import puppeteer from "puppeteer-core";

import { answers, startGateway } from "./gateway.mjs";
import { eventually } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";
import { photograph } from "./photograph.mjs";
import { pathOfTool } from "./shell.mjs";

const question = "Which is the first customer of each kind?";
const sql = "SELECT CASE id % 2 WHEN 1 THEN 'odd' ELSE 'even' END AS kind, min(id) AS first FROM customers GROUP BY 1 ORDER BY 2";

const staysOnLoopback = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
};

test("the chat page in Firefox", async (t) => {
  const gateway = await startGateway(t, { [question]: answers(sql, "**These** two.") });
  const { issuer, server } = await startWithIssuer(t, { more: gateway.settings });
  const executablePath = pathOfTool("firefox-esr");
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox: staysOnLoopback, timeout: 120_000 });
  t.after(() => browser.close());
  const page = await browser.newPage();

  // A script fails when the page navigates under it.
  const comesTrue = (script) => eventually(() => page.evaluate(script).catch(() => false));
  const comesToShow = (selector) =>
    comesTrue(`document.readyState === "complete" && document.querySelector(${JSON.stringify(selector)})?.checkVisibility()`);
  const soon = (script) => page.evaluate(`void setTimeout(() => ${script})`);
  const press = async (selector) => {
    await comesToShow(selector);
    await page.click(selector);
  };
  const texts = (selector) => page.$$eval(selector, (all) => all.map(({ textContent }) => textContent));
  const conversation = async () => [await texts("article h2"), await page.$eval("#question", ({ value }) => value)];
  const isLetIn = () => comesTrue(`!window.isOld && document.querySelector("#view-list summary") !== null`);

  await t.test("signs in", async () => {
    await page.goto(server.url);
    await press("#sign-in");
    await comesToShow("[name=login]");
    await page.type("[name=login]", "ben");
    await page.type("[name=password]", "any");
    await press("[type=submit]");
    await press("[value=consent] ~ [type=submit]");
    await isLetIn();
    assert.deepEqual(await texts("#account span"), ["ben", "Tenant 2"]);
  });

  await t.test("answers with Markdown, a chart and rows", async () => {
    await page.type("#question", question);
    await press("#ask");
    await comesToShow("article canvas");
    assert.deepEqual(await texts("article :is(strong, td)"), ["These", "odd", "41", "even", "42"]);
    await photograph(page, "firefox");
  });

  await t.test("keeps the conversation and the draft through Back and a reload", async () => {
    await page.type("#question", "And the");
    await page.evaluate(`addEventListener("popstate", () => (window.isOld = true))`);
    await soon("history.back()");
    await comesTrue("window.isOld");
    await soon("location.reload()");
    await isLetIn();
    assert.deepEqual(await conversation(), [[question], "And the"]);
  });

  await t.test("signs out, at the issuer too", async () => {
    await press("#sign-out");
    await comesToShow("[name=logout]");
    assert.equal(await page.evaluate("location.origin"), issuer.url);
    await press("[name=logout]");
    await comesToShow("#sign-in");
    assert.deepEqual(await conversation(), [[], ""]);
    assert.doesNotMatch(await page.evaluate("JSON.stringify([localStorage, sessionStorage])"), /ben|customer/);
  });
});
