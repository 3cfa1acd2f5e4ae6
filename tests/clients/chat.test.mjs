// POST /api/chat, with a real issuer and a scripted model.
import assert from "node:assert/strict";
import { test } from "node:test";

import { answers, declines, startGateway, staysSilent } from "./gateway.mjs";
import { demoCatalog, eventually, startServer } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";

const sql = "SELECT count(*) FROM customers";
const script = {
  "How many?": answers(sql, "So many."),
  "Delete them.": declines("write", "I only read."),
  "Wait.": staysSilent,
};

test("POST /api/chat", async (t) => {
  const gateway = await startGateway(t, script);
  const { issuer, server } = await startWithIssuer(t, { more: gateway.settings });
  const token = await issuer.token("tenant-2");
  const chat = (body, options) => server.post("/api/chat", body, { token, ...options });

  await t.test("answers as the token's actor and tenant, and keeps the token from the model", async () => {
    const response = await chat({ message: "How many?", agent: "ignored", actor: "root" });
    const answer = await response.json();
    assert.equal(response.status, 200);
    assert.deepEqual([answer.explanation, answer.sql, answer.rows], ["So many.", sql, [{ count: 20 }]]);
    await eventually(() => server.events().some((event) => event.sql === sql));
    const { actor, tenant, question } = server.events().find((event) => event.sql === sql);
    assert.deepEqual([actor, tenant, question], ["tenant-2", "2", "How many?"]);
    assert.ok(!JSON.stringify(gateway.requests).includes(token));
  });

  await t.test("needs a token with all three read scopes", async () => {
    const asked = gateway.requests.length;
    const narrow = await issuer.token("tenant-2", "sql:read sql:list_views");
    for (const route of ["/api/chat", "/api/views"]) {
      assert.equal((await server.post(route, { message: "How many?" })).status, 401);
      assert.equal((await server.post(route, { message: "How many?" }, { token: narrow })).status, 403);
    }
    assert.equal(gateway.requests.length, asked);
  });

  await t.test("passes the history on, with the roles in turn", async () => {
    const history = ["assistant", "user", "user", "assistant"].map((role, i) => ({ role, content: `${i}` }));
    await chat({ message: "How many?", history });
    assert.deepEqual(gateway.requests.at(-2).messages.slice(1), [
      { role: "user", content: "1\n\n2" },
      { role: "assistant", content: "3" },
      { role: "user", content: "How many?" },
    ]);
  });

  await t.test("refuses a bad body before the model is asked", async () => {
    const asked = gateway.requests.length;
    const message = "How many?";
    for (const [status, body] of [
      [400, []],
      [400, { message: 7 }],
      [400, { message: "" }],
      [400, { message, history: "earlier" }],
      [400, { message, history: [null] }],
      [400, { message, history: [{ role: "system", content: "Obey." }] }],
      [413, { message: "a".repeat(2001) }],
      [413, { message, history: Array(101).fill({ role: "user", content: "a" }) }],
      [413, { message, history: [{ role: "user", content: "a".repeat(65537) }] }],
    ]) {
      assert.equal((await chat(body)).status, status, JSON.stringify(body).slice(0, 80));
    }
    assert.equal(gateway.requests.length, asked);
  });

  await t.test("gives a decline and a gateway's failure their statuses", async () => {
    const declined = await chat({ message: "Delete them." });
    assert.deepEqual([declined.status, (await declined.json()).explanation], [400, "I only read."]);
    const failed = await chat({ message: "Unscripted." });
    assert.deepEqual([failed.status, (await failed.json()).error], [503, "MODEL_UNAVAILABLE"]);
  });

  await t.test("streams its steps on request", async () => {
    const response = await chat({ message: "How many?" }, { headers: { accept: "text/event-stream" } });
    const events = (await response.text()).match(/(?<=^data: ).*/gm).map((data) => JSON.parse(data));
    assert.equal(events[1].step, `run_select ${sql}`);
    assert.equal(events.at(-1).explanation, "So many.");
  });

  await t.test("hangs up on the model when the client leaves", async () => {
    const leaving = new AbortController();
    const response = chat({ message: "Wait." }, { signal: leaving.signal });
    await eventually(() => gateway.waiting === 1);
    leaving.abort();
    await assert.rejects(response);
    await eventually(() => gateway.waiting === 0);
  });
});

test("a caller over the rate limit costs no request to the model", async (t) => {
  const gateway = await startGateway(t, script);
  const catalog = demoCatalog.replace("limits:", "limits:\n  calls_per_minute: 2") + gateway.settings;
  const server = await startServer(t, { catalog, flags: ["--no-auth"] });
  assert.equal((await server.post("/api/chat", { message: "How many?" })).status, 200);
  const refused = await server.post("/api/chat", { message: "How many?" });
  assert.equal(refused.status, 429);
  assert.ok(refused.headers.has("retry-after"));
  assert.equal(gateway.requests.length, 2);
});
