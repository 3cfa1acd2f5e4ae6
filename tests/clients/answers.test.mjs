// How the chat page shows an answer.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { answerTo, download, open } from "./browser.mjs";
import { answers, asksBack, declines, startGateway } from "./gateway.mjs";
import { demoCatalog, startServer } from "./http_server.mjs";
import { photograph } from "./photograph.mjs";

const markup = "<img src=x onerror=alert(1)>";
const fanOut = "SELECT sum(total_cents) FROM orders o JOIN shipments s ON s.order_id = o.id";
const values = (columns, rows) => `SELECT * FROM (VALUES ${rows}) AS t(${columns})`;

// What the last turn's charts were given to draw.
const charts = (page) =>
  page.evaluate(`[...document.querySelectorAll("article:last-child canvas")].map((canvas) => {
    const { config, data, scales } = Chart.getChart(canvas);
    const labels = (config.type === "line" ? scales.x : scales.y).ticks.map(({ label }) => label);
    return { type: config.type, labels, series: Object.fromEntries(data.datasets.map((set) => [set.label, set.data])) };
  })`);

test("an answer", async (t) => {
  const script = {};
  const gateway = await startGateway(t, script);
  const server = await startServer(t, { catalog: demoCatalog + gateway.settings, flags: ["--no-auth"] });
  const page = await open(t, server.url, { locale: "en-US", timezoneId: "America/Los_Angeles" });
  const shows = (question, replies) => ((script[question] = replies), answerTo(page, question));
  const rowsFor = (sql, question = "Show it.") => shows(question, answers(sql, "Here it is."));

  await t.test("has its Markdown rendered, with no HTML, image or link", async () => {
    const words = `### Sales\n\n**Up** & \`a<b\`, 2*3*4 [see](/x) ![dot](/dot.png) <b>x</b>\n\n3. c\n4. d\n\n|a|b|\n|-|-:|\n|1|2|\n\n${markup}`;
    const explanation = (await shows("Markdown?", answers("SELECT 1", words))).locator(".explanation");
    const texts = (selector) => explanation.locator(selector).allTextContents();
    assert.deepEqual(await texts("h3, strong, code, ol[start='3'] li, td"), ["Sales", "Up", "a<b", "c", "d", "1", "2"]);
    assert.deepEqual(await texts("p"), ["Up & a<b, 2*3*4 see dot <b>x</b>"]);
    assert.ok((await explanation.textContent()).endsWith(markup));
    assert.equal(await page.locator("article :is(a, img, b)").count(), 0);
    await photograph(page, "markdown");
  });

  await t.test("is still shown when its Markdown is nested absurdly", async () => {
    const turn = await shows("Deep?", answers("SELECT 1", `${">".repeat(3900)} One.`));
    assert.match(await turn.locator(".explanation").textContent(), /One\.$/);
  });

  await t.test("charts the measure that was asked about, and any other on request", async () => {
    const monthly = values("month, sales, orders", "(date '2026-02-01', 20, 2), (date '2026-01-01', 10, 1)");
    const turn = await rowsFor(monthly, "What are the sales by month?");
    assert.deepEqual(await charts(page), [{ type: "line", labels: ["Jan 2026", "Feb 2026"], series: { sales: [10, 20] } }]);
    await turn.getByLabel("Measure").selectOption("orders");
    assert.deepEqual((await charts(page))[0].series, { orders: [1, 2] });
    await page.locator("#question").focus();

    const customers = values("id, name, total, credit_limit", "(1, 'A', 9, 100), (2, 'B', 8, 200)");
    for (const [question, order, series] of [
      ["Who buys most?", "", { total: [9, 8] }],
      ["Who has the highest credit limits?", "", { credit_limit: [100, 200] }],
      ["Who may owe most?", " ORDER BY 4 DESC", { credit_limit: [200, 100] }],
    ]) {
      await rowsFor(customers + order, question);
      assert.deepEqual((await charts(page))[0].series, series, question);
    }
  });

  await t.test("draws a line over time", async () => {
    await rowsFor(values("year, month, sales", "(2026, 1, 3), (2025, 12, 2), (2025, 9, 1)"));
    const labels = ["Sep 2025", "Dec 2025", "Jan 2026"];
    assert.deepEqual(await charts(page), [{ type: "line", labels, series: { sales: [1, 2, 3] } }]);
    await rowsFor("SELECT date '2026-01-01' + n AS day, n * n AS orders FROM generate_series(0, 31) n");
    const [days] = await charts(page);
    assert.deepEqual([days.type, days.labels[0], days.series.orders.length], ["line", "Jan 1, 2026", 32]);
    await photograph(page, "days");
    await rowsFor(values("day, orders", "(date '2026-01-01', 1), ('2026-01-02', 2), ('2026-12-31', 3)"));
    assert.deepEqual((await charts(page))[0].labels, ["Jan 1, 2026", "Dec 31, 2026"]);
  });

  await t.test("groups bars by a second label", async () => {
    await rowsFor(values("country, status, orders", "('ES', 'OPEN', 1), ('ES', 'SHIPPED', 2), ('MX', 'SHIPPED', 3)"));
    assert.deepEqual(await charts(page), [{ type: "bar", labels: ["ES", "MX"], series: { OPEN: [1, null], SHIPPED: [2, 3] } }]);
    await photograph(page, "groups");
  });

  await t.test("gives each unit a series on a scale of its own", async () => {
    await rowsFor(values("name, paid_in, total", "('A', 'EUR', 1), ('B', 'JPY', 900), ('C', 'EUR', 2), ('A', 'JPY', 800)"));
    assert.deepEqual(await charts(page), [
      { type: "bar", labels: ["A", "C"], series: { EUR: [1, 2] } },
      { type: "bar", labels: ["B", "A"], series: { JPY: [900, 800] } },
    ]);
  });

  await t.test("has no chart where one would mislead", async () => {
    for (const sql of [
      "SELECT currency, sum(total_cents) FROM orders GROUP BY 1",
      values("name, total", "('A', 1), ('A', 2), ('B', 3)"),
      values("name, customer_id", "('A', 1), ('B', 2)"),
    ]) {
      await rowsFor(sql);
      assert.deepEqual(await charts(page), [], sql);
    }
  });

  await t.test("shows values as a person reads them, and keeps them exact in the CSV", async () => {
    const turn = await rowsFor(
      `SELECT date_trunc('month', t) AS period, cents / 100.0 AS sales, 1 / (cents * 3.0) AS share, t, t::date AS due,
              2026 AS year, cents AS order_id, 9007199254740993 AS big
       FROM (VALUES (timestamptz '2026-09-02 14:05+00', 1005189::bigint), ('infinity', 50)) AS v(t, cents)`,
    );
    assert.deepEqual(await turn.locator("td").allTextContents(), [
      ...["Sep 2026", "10,051.89", "0.000000332", "Sep 2, 2026, 14:05 UTC", "Sep 2, 2026", "2026", "1005189", "9,007,199,254,740,993"],
      ...["infinity", "0.50", "0.006666667", "infinity", "infinity", "2026", "50", "9,007,199,254,740,993"],
    ]);
    assert.match((await download(page, turn)).text, /\r\n"2026-09-01T00:00:00\+00:00",10051\.89000+,/);
  });

  await t.test("takes a date for a period only when the query says so", async () => {
    const day = "date '2026-01-01'";
    const turn = await rowsFor(
      `SELECT ${day} AS due, ${day} AS month, ${day} AS quarter, ${day} AS year WHERE date_trunc('year', now()) < now()`,
    );
    assert.deepEqual(await turn.locator("td").allTextContents(), ["Jan 1, 2026", "Jan 2026", "Q1 2026", "2026"]);
  });

  await t.test("puts a single value where the eye starts", async () => {
    const turn = await rowsFor("SELECT count(*) FROM customers");
    const [cell, heading] = [await turn.getByRole("cell").boundingBox(), await turn.locator("h2").boundingBox()];
    assert.ok(cell.x + cell.width < heading.x + heading.width / 4);
    await photograph(page, "single");
  });

  await t.test("keeps questions, words and cells as text, in the page and in LibreOffice", async () => {
    const cells = `'${markup}' AS "=<b>", '=1+1' AS "2", -5.5 AS "1", NULL AS n, E'ñ "q",\\n日本' AS __proto__, '@SUM(1)' AS at`;
    const turn = await shows(markup, answers(`SELECT ${cells}`, markup));
    assert.deepEqual(await turn.locator("h2, .explanation").allTextContents(), [markup, markup]);
    assert.deepEqual(await turn.locator("td").allTextContents(), [markup, "=1+1", "-5.5", "NULL", 'ñ "q",\n日本', "@SUM(1)"]);
    assert.equal(await page.locator("img, b").count(), 0);

    // The second file shows that a formula would run.
    const files = { answer: (await download(page, turn)).text, control: '"=1+1"\r\n' };
    for (const [name, text] of Object.entries(files)) await writeFile(join(server.folder, `${name}.csv`), text);
    const asCommasAndUtf8 = "--infilter=CSV:44,34,76";
    const options = [`-env:UserInstallation=file://${server.folder}/office`, "--headless", asCommasAndUtf8];
    execFileSync("soffice", [...options, "--convert-to", "fods", "answer.csv", "control.csv"], { cwd: server.folder, stdio: "ignore" });
    const sheet = (name) => readFile(join(server.folder, `${name}.fods`), "utf8");
    assert.match(await sheet("control"), /table:formula=/);
    const opened = await sheet("answer");
    assert.doesNotMatch(opened, /table:formula=/);
    assert.equal(opened.match(/<table:table-row /g).length, 2);
    assert.match(opened, /office:value-type="float" office:value="-5.5"/);
    assert.match(opened, /<text:p>&apos;=&lt;b&gt;<.*&apos;=1\+1<.*ñ &quot;q&quot;,<\/text:p>\s*<text:p>日本</s);
  });

  await t.test("states a truncation in a person's terms, and in the CSV's name", async () => {
    const turn = await rowsFor("SELECT * FROM orders ORDER BY id");
    assert.match(await turn.getByRole("note").innerText(), /^Warning: There are more rows than these \d+\./);
    assert.doesNotMatch(await turn.textContent(), /OFFSET|TRUNCATED/);
    assert.match((await download(page, turn)).name, /^answer-first-\d+-rows\.csv$/);
  });

  await t.test("lets each of its queries be opened, with its warning", async () => {
    const turn = await rowsFor([fanOut, "SELECT nothing", "SELECT count(*) FROM customers"]);
    assert.match(await turn.getByRole("note").innerText(), /^Warning on query 1: A join repeats rows/);
    assert.equal(await turn.getByRole("cell").innerText(), "40");
    await photograph(page, "queries");
    const first = turn.locator(".query").first();
    await first.getByText("Query 1").click();
    assert.match(await first.getByRole("note").innerText(), /A join repeats rows/);
    assert.equal(await first.locator("pre").innerText(), fanOut);
    await page.locator("#question").focus();

    const mended = await rowsFor([fanOut, "SELECT sum(total_cents) FROM orders"]);
    assert.equal(await mended.getByRole("note").count(), 0);
    assert.equal(await mended.locator("summary").first().innerText(), "Query 1: 1 row, replaced");
  });

  await t.test("says in plain words that the model is down, or tried to write", async () => {
    script["The user sees your words only after a query that worked. Run one, or call decline."] = asksBack("Done.");
    for (const [replies, words] of [
      [undefined, /^The model is not available/],
      [answers("DELETE FROM orders", "Done."), /^The model tried to do something other than read/],
    ]) {
      const turn = await shows("Delete them.", replies);
      assert.match(await turn.getByRole("alert").innerText(), words);
      assert.match(await turn.innerText(), /Nothing was changed\./);
      assert.doesNotMatch(await turn.innerText(), /model\.url|[A-Z]_[A-Z]|SELECT|Done/);
    }
    await photograph(page, "failed");
  });

  await t.test("marks a decline, and a question back", async () => {
    const declined = await shows("Delete them.", declines("write", "I only read."));
    assert.match(await declined.innerText(), /I only read\.\s+Not answered\. Nothing was changed\./);
    const asked = await shows("Sales?", asksBack("By order date or shipping date?"));
    assert.match(await asked.innerText(), /shipping date\?\s+The model asks this back\. It is not from the data\./);
  });
});

test("an answer fits a phone and a desk, light and dark", async (t) => {
  const sales = "What were our sales by month?";
  const script = {
    [sales]: answers(
      `SELECT date_trunc('month', created_at) AS month,
       sum(total_cents) / 100.0 AS sales, count(*) AS orders
FROM orders WHERE currency = 'EUR' AND status <> 'CANCELLED' GROUP BY 1 ORDER BY 1`,
      "These are the monthly sales **in euros**, without cancelled orders.",
    ),
    "By currency?": answers(
      "SELECT date_trunc('month', created_at) AS month, currency, sum(total_cents) / 100.0 AS sales FROM orders GROUP BY 1, 2",
      "Here are both.",
    ),
    "Every order.": answers("SELECT * FROM orders ORDER BY id", "There are many of them, as you can see. ".repeat(40)),
  };
  const gateway = await startGateway(t, script);
  const catalog = demoCatalog.replace("row_format: objects", "row_format: arrays") + gateway.settings;
  const server = await startServer(t, { catalog, flags: ["--no-auth"] });
  for (const [name, width, height] of [["phone", 360, 740], ["desk", 1100, 850]]) {
    const page = await open(t, server.url, { viewport: { width, height }, locale: "en-US" });
    for (const [i, question] of Object.keys(script).entries()) {
      await answerTo(page, question);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await photograph(page, `${name}-${colorScheme}-${i + 1}`);
      }
      const overflow = `[document.documentElement, document.querySelector("main")].map((box) => box.scrollWidth - box.clientWidth)`;
      assert.deepEqual(await page.evaluate(overflow), [0, 0]);
    }
    const warning = await page.getByRole("note").boundingBox();
    const words = await page.locator(".explanation").last().boundingBox();
    assert.ok(warning.y > 0 && warning.y + warning.height <= Math.min(words.y, height / 2));
  }
});
