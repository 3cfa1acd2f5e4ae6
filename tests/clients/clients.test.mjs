// Each official client, in each era that it speaks, does what an agent would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmod } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";

import { args, clientInfo, command, firstTools, select, views } from "./demo.mjs";
import { demoDatabaseIn, endless, eventually, patientCatalog } from "./http_server.mjs";
import { folderWith } from "./shell.mjs";

const version1 = {
  Client: Client1,
  Transport: Transport1,
  callWith: (client, call, options) => client.callTool(call, undefined, options),
};
const version2 = (mode, revision) => ({
  Client: Client2,
  Transport: Transport2,
  callWith: (client, call, options) => client.callTool(call, options),
  options: { versionNegotiation: { mode } },
  revision,
});
const setups = {
  "1.x": version1,
  "2.x, legacy": version2("legacy", "2025-11-25"),
  "2.x, auto": version2("auto", "2026-07-28"),
  "2.x, pinned": version2({ pin: "2026-07-28" }, "2026-07-28"),
};

async function runningQueriesIn(folder) {
  const sql = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'agent_ro' AND state = 'active'";
  return Number(execFileSync("psql", ["-XAtc", sql, await demoDatabaseIn(folder, "postgres")]));
}

function resultOf(reply) {
  assert.ok(!reply.isError, reply.content[0].text);
  assert.equal(reply.content.length, 1);
  assert.deepEqual(JSON.parse(reply.content[0].text), reply.structuredContent);
  assert.equal(reply.structuredContent.status, "ok");
  return reply.structuredContent;
}

async function drive(t, client, { callWith, revision }, folder) {
  await t.test("connects", () => {
    assert.equal(client.getServerVersion().name, "mcp-readonly-sql");
    assert.ok(client.getInstructions());
    if (revision) assert.equal(client.getNegotiatedProtocolVersion(), revision);
  });

  // From here on, the client checks each result against its tool's output schema.
  await t.test("lists the tools", async () => {
    const tools = (await client.listTools()).tools.slice(0, firstTools.length);
    assert.deepEqual(tools.map((tool) => tool.name), firstTools);
    assert.ok(tools.every((tool) => tool.annotations.readOnlyHint && tool.outputSchema));
  });

  await t.test("lists the views", async () => {
    const listed = resultOf(await client.callTool({ name: "list_views" }));
    assert.deepEqual(listed.views.map((view) => view.name).sort(), views);
  });

  await t.test("describes each view", async () => {
    for (const name of views) {
      const described = resultOf(await client.callTool({ name: "describe_view", arguments: { name } }));
      assert.equal(described.name, name);
      assert.ok(described.columns.length > 0);
    }
  });

  await t.test("selects", async () => {
    const sql = "SELECT count(*) > 0 AS found, 1.50 AS price, 'ñ\u2028😀' AS words FROM orders";
    const selected = resultOf(await client.callTool(select(sql)));
    assert.deepEqual(selected.rows, [{ found: true, price: "1.50", words: "ñ\u2028😀" }]);
    assert.equal(selected.truncated, false);
  });

  await t.test("takes a truncated result", async () => {
    const selected = resultOf(await client.callTool(select("SELECT generate_series(1, 5000) AS n")));
    assert.equal(selected.truncated, true);
    assert.equal(selected.warnings[0].code, "TRUNCATED");
  });

  await t.test("is refused a DELETE", async () => {
    const reply = await client.callTool(select("DELETE FROM orders"));
    assert.equal(reply.isError, true);
    assert.equal(reply.structuredContent, undefined);
    assert.equal(JSON.parse(reply.content[0].text).error, "STATEMENT_BLOCKED");
  });

  await t.test("reads each view as a resource", async () => {
    const names = [];
    for (const { uri } of (await client.listResources()).resources) {
      names.push(JSON.parse((await client.readResource({ uri })).contents[0].text).name);
    }
    assert.deepEqual(names.sort(), views);
    await assert.rejects(client.readResource({ uri: "unknown://resource" }));
  });

  // Four calls take every connection, and four wait.
  await t.test("cancels", async () => {
    const controller = new AbortController();
    const calls = Array.from({ length: 8 }, () => callWith(client, select(endless), { signal: controller.signal }));
    const outcomes = Promise.allSettled(calls);
    await eventually(async () => (await runningQueriesIn(folder)) === 4);
    controller.abort();
    assert.ok((await outcomes).every((outcome) => outcome.status === "rejected"));
    await eventually(async () => (await runningQueriesIn(folder)) === 0);
    resultOf(await client.callTool(select("SELECT 1")));
  });
}

for (const [name, setup] of Object.entries(setups)) {
  test(`client ${name}`, { timeout: 120_000 }, async (t) => {
    const client = new setup.Client(clientInfo, setup.options);
    const errors = []; // Such as a malformed message, or a reply to a cancelled call.
    client.onerror = (error) => errors.push(error);
    const folder = await folderWith(t, patientCatalog);
    await chmod(folder, 0o755); // For PostgreSQL's user, when the tests run as root.
    const program = { command, args: [...args, "--catalog", join(folder, "catalog.yaml")], env: { ...process.env, TMPDIR: folder } };
    try {
      await client.connect(new setup.Transport({ ...program, stderr: "ignore" }));
      await drive(t, client, setup, folder);
      assert.deepEqual(errors, []);
    } finally {
      await client.close();
    }
  });
}
