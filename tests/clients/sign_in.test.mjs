// Signing in and out on the chat page: with a real issuer, with mocks of the vendors', and with a pasted token.
import assert from "node:assert/strict";
import { test } from "node:test";

import { ask, open } from "./browser.mjs";
import { startGateway } from "./gateway.mjs";
import { demoCatalog, startServer } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";
import { askAndDraft, button, conversation, isLetIn, logIn, question, reload, script, signIn, signOut, stored } from "./person.mjs";
import { photograph } from "./photograph.mjs";
import { run } from "./shell.mjs";
import { startWithVendor, vendors } from "./vendors.mjs";

const phone = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
const problemOn = (page) => page.locator("#problem:visible").innerText();
const accountOn = (page) => page.locator("#account span").allInnerTexts();

async function newTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}

test("signing in", async (t) => {
  const gateway = await startGateway(t, script);
  const { issuer, server } = await startWithIssuer(t, { more: gateway.settings });
  const DATABASE_URL = await server.databaseUrl();

  await t.test("at a real issuer", async (t) => {
    const page = await open(t, server.url);
    const refuseOnce = () =>
      page.route("**/api/chat", (route) => route.continue({ headers: { authorization: "Bearer stale" } }), { times: 1 });

    await t.test("shows the account and the tenant", async () => {
      await signIn(page, "ana");
      assert.deepEqual(await accountOn(page), ["ana", "Tenant 1"]);
      assert.equal(await askAndDraft(page, "And the"), "1");
      await photograph(page, "signed-in");
    });

    await t.test("leaves none of the issuer's pages behind Back or Forward", async () => {
      const visited = [];
      const note = (frame) => visited.push(frame.url());
      page.on("framenavigated", note);
      await page.goBack();
      assert.deepEqual(await conversation(page), [[question], "And the"]);
      await page.goBack();
      await page.goForward({ waitUntil: "commit" });
      await isLetIn(page);
      page.off("framenavigated", note);
      assert.deepEqual(visited.filter((url) => url.startsWith(issuer.url)), []);
      assert.deepEqual(await conversation(page), [[question], "And the"]);
    });

    await t.test("comes through a reload with no form, and stores no token", async () => {
      await reload(page);
      assert.deepEqual(await conversation(page), [[question], "And the"]);
      assert.doesNotMatch(await stored(page), /eyJ/);
    });

    await t.test("when the token ends, offers to go on, in sight and without taking the keyboard", async () => {
      for (let turns = 1; turns < 4; turns++) await askAndDraft(page, "");
      await refuseOnce();
      await ask(page, question);
      await button(page, "Sign in").waitFor();
      await page.keyboard.type("a draft ");
      const { y, height } = await button(page, "Sign in").boundingBox();
      const asked = await page.locator("article h2").last().boundingBox();
      assert.ok(y > 0 && y + height < asked.y, `the button is at ${y}, and the question at ${asked.y}`);
      await photograph(page, "sign-in-ended");
      await Promise.all([page.waitForEvent("load"), button(page, "Sign in").click()]);
      await isLetIn(page);
      assert.deepEqual(await conversation(page), [Array(5).fill(question), "a draft "]);
    });

    await t.test("keeps one account's conversation from the next", async () => {
      await page.context().clearCookies();
      await page.reload({ waitUntil: "commit" });
      await button(page, "Sign in").waitFor();
      assert.deepEqual(await conversation(page), [[], ""]);
      await signIn(page, "ben");
      assert.deepEqual([await accountOn(page), await conversation(page)], [["ben", "Tenant 2"], [[], ""]]);
      assert.doesNotMatch(await stored(page), /customer|a draft/);
      assert.equal(await askAndDraft(page, "Of ben"), "41");
    });

    await t.test("shows a login form in a new tab, and signs out of every tab and of the issuer", async () => {
      const [beside, away] = [await newTab(page), await newTab(page)];
      for (const tab of [beside, away]) {
        await button(tab, "Sign in").click();
        await tab.locator("[name=login]").fill("ben");
        await tab.locator("[name=password]").fill("any");
        await button(tab, "Sign-in").click();
        await isLetIn(tab);
        await askAndDraft(tab, "Of ben");
      }
      await away.goto("about:blank");
      await signOut(page);
      await away.goBack();
      for (const tab of [page, beside, away]) {
        await button(tab, "Sign in").waitFor();
        assert.deepEqual(await conversation(tab), [[], ""]);
        assert.doesNotMatch(await stored(tab), /ben|customer/);
      }
      // Without the page's wish for a form, only the issuer's session decides.
      await page.route(/\/auth\?.*prompt=login/, (route) =>
        route.fulfill({ status: 302, headers: { location: route.request().url().replace("prompt=login", "") } }),
      );
      await button(page, "Sign in").click();
      await logIn(page, "ana");
    });
  });

  for (const [name, vendor] of Object.entries(vendors)) {
    await t.test(`and out, by the rules of ${name}`, async (t) => {
      const { mock, server } = await startWithVendor(t, vendor, DATABASE_URL);
      const page = await open(t, server.url);
      await button(page, "Sign in").click();
      await isLetIn(page);
      assert.deepEqual(await accountOn(page), ["ana@shop.example", "Tenant 2"]);
      await Promise.all([page.waitForEvent("load"), button(page, "Sign out").click()]);
      await button(page, "Sign in").waitFor();
      assert.equal(mock.signOuts, 1);
    });
  }

  await t.test("that fails says what is wrong and whom to ask", async (t) => {
    const { mock, server } = await startWithVendor(t, vendors.okta, DATABASE_URL);
    const page = await open(t, server.url, phone);
    const fail = (status, body) => (response) => response.writeHead(status).end(body);
    const cases = {
      scope: [{ claims: { scp: ["sql:read"] } }, /not allowed to ask.*lacks sql:list_views, sql:describe_view/s, "Use another account"],
      tenant: [{ claims: { tenant_id: undefined } }, /not been given any data/, "Use another account"],
      audience: [{ claims: { aud: "api://other" } }, /does not accept.*another audience/s, "Use another account"],
      "metadata-fails": [{ faults: { "openid-configuration": fail(500) } }, /does not answer/, "Sign in"],
      "token-fails": [{ faults: { token: fail(500, "{}") } }, /failed, with status 500/, "Sign in"],
      "token-refused": [{ faults: { token: fail(400, '{"error": "<b>invalid_grant</b>"}') } }, /did not let you in.*<b>invalid_grant/s, "Sign in"],
    };
    for (const [name, [fault, expected, remedy]] of Object.entries(cases)) {
      Object.assign(mock, { claims: {}, faults: {} }, fault);
      await page.reload();
      await button(page, "Sign in").click();
      const problem = await problemOn(page);
      assert.match(problem, expected, name);
      assert.match(problem, /your administrator/, name);
      assert.ok((await button(page, remedy).isVisible()) && !(await page.locator("#question").isVisible()), name);
      if (name === "scope") await photograph(page, "lacks-a-scope");
    }
  });

  await t.test("at an issuer that goes silent gives up in time", async (t) => {
    const { mock, server } = await startWithVendor(t, vendors.okta, DATABASE_URL);
    const page = await open(t, server.url, phone);
    await page.clock.install();
    for (const endpoint of ["openid-configuration", "authorize", "token"]) {
      mock.faults = {};
      await page.reload();
      const asked = new Promise((resolve) => (mock.faults[endpoint] = resolve));
      // A click would wait for the navigation, which waits for the answer below.
      await button(page, "Sign in").dispatchEvent("click");
      const response = await asked;
      // After a 204 as with a hang, the page stays where it is. Unlike then, Chromium still lets a test read it.
      if (endpoint === "authorize") response.writeHead(204).end();
      assert.ok(!(await page.locator("#problem").isVisible()), endpoint);
      await page.clock.fastForward(8000);
      assert.match(await page.locator("#problem:visible").innerText({ timeout: 5000 }), /does not answer.*your administrator/s, endpoint);
      assert.ok((await button(page, "Sign in").isVisible()) && !(await page.locator("#question").isVisible()), endpoint);
    }
  });

  await t.test("with a pasted token", async (t) => {
    const catalog = `${demoCatalog}\nhttp: {tokens_file: tokens.json}\n${gateway.settings}`;
    const server = await startServer(t, { catalog, env: { DATABASE_URL } });
    const token = (...args) => run(["token", ...args], server.folder);
    const create = async (tenant) => (await token("create", "--actor", "<b>ana</b>", "--tenant", tenant)).stdout.trim();
    const page = await open(t, server.url, phone);
    const paste = async (text) => {
      await page.getByLabel("Paste the token").fill(text);
      await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    };

    await t.test("refuses one that is not known", async () => {
      await paste("mcpsql_mistyped");
      assert.match(await problemOn(page), /not known.*Ask your administrator/);
      assert.ok(!(await button(page, "Sign in").isVisible()));
      await photograph(page, "paste");
    });

    await t.test("recovers from first requests that fail", async () => {
      await page.route("**/page/settings.json", (route) => route.abort(), { times: 1 });
      await page.route("**/api/account", (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }), { times: 1 });
      await page.route("**/api/views", (route) => route.fulfill({ status: 503, body: "{}" }), { times: 2 });
      await paste(` Bearer ${await create("1")} `);
      await isLetIn(page);
      assert.equal(await page.locator("#notices").innerText(), "");
    });

    await t.test("keeps the conversation through a reload and a new token, for the same tenant alone", async () => {
      assert.deepEqual(await accountOn(page), ["<b>ana</b>", "Tenant 1"]);
      await askAndDraft(page, "And the");
      await photograph(page, "phone-signed-in");
      await page.reload();
      await isLetIn(page);
      assert.deepEqual(await conversation(page), [[question], "And the"]);
      for (const [tenant, kept] of [["1", [question, question]], ["2", []]]) {
        await token("revoke", "--actor", "<b>ana</b>");
        await ask(page, question);
        await page.locator("article").last().getByText("your sign-in had ended").waitFor();
        await paste(await create(tenant));
        await isLetIn(page);
        assert.deepEqual(await conversation(page), [kept, ""]);
      }
    });

    await t.test("forgets it at sign-out", async () => {
      await Promise.all([page.waitForEvent("load"), button(page, "Sign out").click()]);
      await page.locator("#token:focus").waitFor();
      assert.doesNotMatch(await stored(page), /mcpsql|ana/);
    });
  });
});
