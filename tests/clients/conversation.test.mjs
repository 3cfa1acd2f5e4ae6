// Asking, stopping and following up on the chat page.
import assert from "node:assert/strict";
import { test } from "node:test";

import { answerTo, ask, open } from "./browser.mjs";
import { answers, declines, startGateway, staysSilent, usesTool } from "./gateway.mjs";
import { demoCatalog, eventually, startServer } from "./http_server.mjs";
import { photograph } from "./photograph.mjs";

const count = "SELECT count(*) FROM customers";
const longWords = "There are forty of them, all told. ".repeat(100).trim();

test("a conversation", async (t) => {
  const script = {
    "How many?": answers(count, "Forty."),
    "At length?": answers(count, longWords),
    "Who is Acme?": usesTool("find_customer", { name: "acme" }, "A customer."),
    "Delete them.": declines("write", "I only read."),
    "Every order.": answers("SELECT * FROM orders", "Many."),
    "Wait.": staysSilent,
  };
  const gateway = await startGateway(t, script);
  const catalog = demoCatalog.replace("limits:", "limits:\n  calls_per_minute: 10000") + gateway.settings;
  const server = await startServer(t, { catalog, flags: ["--no-auth"] });
  const page = await open(t, server.url, { viewport: { width: 360, height: 740 } });
  const input = page.locator("#question");
  const button = (name) => page.getByRole("button", { name, exact: true });
  const history = () => gateway.requests.at(-2).messages.slice(1, -1).map(({ content }) => content);
  const isInView = async (locator) => {
    const { y, height } = await locator.boundingBox();
    return y >= 0 && y + height <= 740;
  };

  await t.test("goes on after a double click on Ask, and stops all the way to the model", async () => {
    await answerTo(page, "How many?"); // From here on the buttons stay put, so the second click lands on Stop.
    await input.fill("Wait.");
    await button("Ask").dblclick();
    await eventually(() => gateway.waiting === 1);
    assert.equal(await page.getByText("Stopped.").count(), 0);
    await page.keyboard.press("Escape");
    await page.getByText("Stopped.").waitFor();
    await eventually(() => gateway.waiting === 0);
  });

  await t.test("leaves the box empty after Stop or an error, and offers to ask again", async () => {
    await button("Ask again").click();
    await eventually(() => gateway.waiting === 1);
    await button("Stop").click();
    await eventually(() => gateway.waiting === 0);
    await page.getByText("Stopped.").nth(1).waitFor();
    assert.equal(await input.inputValue(), "");
    await (await answerTo(page, "Unscripted.")).getByText("Ask again").waitFor();
    assert.equal(await input.inputValue(), "");
  });

  await t.test("says in plain words that the connection broke", async () => {
    await page.evaluate(`{
      const real = fetch;
      const broken = new ReadableStream({ pull: (stream) => stream.error(new TypeError("network error")) });
      fetch = async () => ((fetch = real), new Response(broken));
    }`);
    assert.match(await (await answerTo(page, "How many?")).getByRole("alert").innerText(), /^The connection ended/);
  });

  await t.test("reminds the model of every turn, with its SQL and arguments, until a new one starts", async () => {
    await button("New conversation").click();
    const questions = ["At length?", "Delete them.", "Who is Acme?", "How many?", "How many?", "How many?"];
    for (const question of questions) await answerTo(page, question);
    assert.deepEqual(history().filter((_, i) => i % 2 === 0), questions.slice(0, -1));
    assert.deepEqual([history()[1], history()[3]], [`${longWords}\nSQL used: ${count}`, "I only read."]);
    assert.match(history()[5], /-- find_customer \{"name":"acme"\}$/);
  });

  await t.test("survives a reload, with its draft", async () => {
    await input.fill("And in Spa");
    await page.reload();
    await page.getByRole("cell", { name: "Acme Trading" }).waitFor();
    assert.deepEqual([await page.locator("article").count(), await input.inputValue()], [6, "And in Spa"]);
    await answerTo(page, "How many?");
    assert.equal(history().length, 12);
  });

  await t.test("keeps its views and New conversation within reach", async () => {
    await button("Views").waitFor();
    assert.ok((await isInView(button("Views"))) && (await isInView(button("New conversation"))));
    await button("Views").click();
    assert.ok(await isInView(page.getByText("agent.orders")));
    await photograph(page, "phone-views");
    await button("Views").click();
    await input.focus();
  });

  await t.test("lets more views be asked for again after a failure", async () => {
    const answerOnce = (reply) => page.route("**/api/views", (route) => route.fulfill(reply), { times: 1 });
    await answerOnce({ json: { views: [{ name: "first" }], next_cursor: "next", examples: [] } });
    await page.reload();
    await button("Views").click();
    await answerOnce({ status: 503, json: { message: "Not now." } });
    await button("More views").click();
    await page.getByText("Not now.").waitFor();
    await answerOnce({ json: { views: [{ name: "second" }], examples: [] } });
    await button("More views").click();
    await page.locator("#view-list").getByText("second").waitFor();
    assert.deepEqual(await page.locator("#view-list > *").allTextContents(), ["first", "second"]);
    await button("Views").click();
    await input.focus();
  });

  await t.test("stays where it is being read when an answer arrives", async () => {
    let release;
    const [query, words] = answers(count, longWords);
    script["Later."] = [query, new Promise((resolve) => (release = () => resolve(words)))];
    const turn = await ask(page, "Later.");
    await turn.getByText("step 2").waitFor();
    await page.evaluate(`document.querySelector("main").scrollTop = 100`);
    release();
    await button("Show the new answer").waitFor();
    assert.equal(await page.evaluate(`document.querySelector("main").scrollTop`), 100);
    await photograph(page, "phone-new-answer");
    await button("Show the new answer").click();
    await button("Show the new answer").waitFor({ state: "hidden" });
    assert.ok(await isInView(turn.locator("h2")));
    await input.focus();
  });

  await t.test("keeps a paste that is too long, and says by how much", async () => {
    const asked = gateway.requests.length;
    await ask(page, "😀".repeat(2003));
    assert.match(await page.locator("#too-long").innerText(), /Shorten this one by 3\./);
    assert.deepEqual([await input.inputValue(), gateway.requests.length], ["😀".repeat(2003), asked]);
    await input.fill("😀".repeat(2000));
    assert.ok(await page.locator("#too-long").isHidden());
  });

  await t.test("says when the model can no longer be reminded of all of it", async () => {
    await button("New conversation").click();
    script["In Japanese?"] = answers(count, "四".repeat(4000));
    for (let i = 0; i < 6; i++) await answerTo(page, "In Japanese?");
    assert.equal(await page.getByText("no longer sees").count(), 0);
    assert.match(await (await answerTo(page, "How many?")).innerText(), /no longer sees its first question.*Forty/s);
    assert.equal(history().length, 10);
  });

  await t.test("keeps its words when the browser has no room for its rows", async () => {
    await button("New conversation").click();
    await page.evaluate(`sessionStorage.spare = "x".repeat(5000);
      for (let size = 1 << 22, i = 0; size > 100; i++) {
        try { sessionStorage.setItem(i, "x".repeat(size)); } catch { size >>= 1; }
      }
      delete sessionStorage.spare;`);
    await (await answerTo(page, "Every order.")).getByText("Download CSV").waitFor();
    await page.reload();
    await page.getByText("no room to keep these rows").waitFor();
    await page.getByText("Many.").waitFor();
  });
});
