// Each official client, on each transport and in each era, finds a customer's oldest late order and cancels it.
// Over HTTP it gets its token from a real issuer, which it finds through our metadata.
import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { URL } from "node:url";

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { clientInfo, command, select } from "./demo.mjs";
import { allScopes, startWithIssuer } from "./issuer.mjs";

const version2 = (mode) => ({ ...v2, Stdio: Stdio2, elicit: "elicitation/create", versionNegotiation: { mode } });
const setups = {
  "1.x": { Client, ClientCredentialsProvider, StreamableHTTPClientTransport, Stdio: Stdio1, elicit: ElicitRequestSchema },
  "2.x, legacy": version2("legacy"),
  "2.x, modern": version2({ pin: "2026-07-28" }),
};

async function playStory(setup, transport, key) {
  const client = new setup.Client(clientInfo, { capabilities: { elicitation: {} }, versionNegotiation: setup.versionNegotiation });
  const asked = [];
  const answers = [{ action: "decline" }, { action: "accept", content: { approve: true } }];
  client.setRequestHandler(setup.elicit, ({ params }) => answers[asked.push(params.message) - 1]);
  await client.connect(transport);
  try {
    const call = async (request) => JSON.parse((await client.callTool(request)).content[0].text);
    const { annotations } = (await client.listTools()).tools.find((tool) => tool.name === "cancel_order");
    assert.deepEqual([annotations.readOnlyHint, annotations.destructiveHint], [false, true]);

    const [customer] = (await call({ name: "find_customer", arguments: { name: "acme" } })).rows;
    const [order] = (await call({ name: "list_late_orders", arguments: { customer_id: customer.id, since_days: 90 } })).rows;
    const status = async () => (await call(select(`SELECT status FROM orders WHERE id = ${order.id}`))).rows[0].status;
    const cancel = { name: "cancel_order", arguments: { order_id: order.id, reason: "late", idempotency_key: key } };

    assert.equal((await call(cancel)).error, "NOT_CONFIRMED");
    assert.equal(await status(), "OPEN");
    assert.deepEqual(await call(cancel), { status: "ok", replayed: false, result: "CANCELLED" });
    assert.equal(await status(), "CANCELLED");
    assert.deepEqual(await call(cancel), { status: "ok", replayed: true, result: "CANCELLED" });
    assert.equal(asked.length, 2);
    assert.ok(asked[1].startsWith(`Cancel order ${order.id} (OPEN, ${order.total_cents} cents`), asked[1]);
  } finally {
    await client.close();
  }
}

for (const [name, setup] of Object.entries(setups)) {
  test(`client ${name} on stdio`, { timeout: 120_000 }, () => {
    const launch = { command, args: ["demo", "--allow-actions"], env: process.env, stderr: "ignore" };
    return playStory(setup, new setup.Stdio(launch), name);
  });
}

test("with a real issuer", { timeout: 120_000 }, async (t) => {
  const { issuer, server } = await startWithIssuer(t, { flags: ["--allow-actions"] });
  for (const [name, setup] of Object.entries(setups)) {
    await t.test(`client ${name} on HTTP`, () => {
      const credentials = { clientId: "tenant-1", clientSecret: "secret", scope: allScopes, expectedIssuer: issuer.url };
      const authProvider = new setup.ClientCredentialsProvider(credentials);
      return playStory(setup, new setup.StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { authProvider }), name);
    });
  }

  await t.test("an action needs sql:act", async () => {
    const token = await issuer.token("tenant-1", "sql:read");
    const tools = await (await server.modern("tools/list", {}, { token })).text();
    assert.match(tools, /run_select/);
    assert.doesNotMatch(tools, /cancel_order/);
    const response = await server.modern("tools/call", { name: "cancel_order" }, { token });
    assert.equal(response.status, 403);
    assert.match(response.headers.get("www-authenticate"), /scope="sql:read sql:act"/);
  });

  await t.test("a new key is found, the old one dropped, and an outage outlasted", async () => {
    const status = async (token) => (await server.query("SELECT 1", { token })).status;
    const old = await issuer.token("tenant-2");
    assert.equal(await status(old), 200);
    issuer.rotateKey();
    const fresh = await issuer.token("tenant-2");
    assert.equal(await status(fresh), 200);
    issuer.stop();
    assert.deepEqual([await status(old), await status(fresh)], [401, 200]);
  });
});
