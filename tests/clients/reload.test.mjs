// Each official client hears that the catalog was reloaded, and fetches the new lists by itself.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";

import { clientInfo, command } from "./demo.mjs";

const setups = {
  "1.x": [Client1, Transport1],
  "2.x, legacy": [Client2, Transport2, { mode: "legacy" }],
  "2.x, modern": [Client2, Transport2, { mode: { pin: "2026-07-28" } }],
};

const catalogOf = (name) =>
  JSON.stringify({ version: 1, views: [{ name: `agent.${name}` }], queries: [{ name, sql: `TABLE ${name}` }] });

for (const [name, [Client, Transport, versionNegotiation]] of Object.entries(setups)) {
  test(`client ${name} follows a reload`, { timeout: 60_000 }, async (t) => {
    const folder = await mkdtemp(join(tmpdir(), "reload-"));
    t.after(() => rm(folder, { recursive: true }));
    const catalog = join(folder, "catalog.yaml");
    await writeFile(catalog, catalogOf("orders"));

    const changes = new EventEmitter();
    const follow = (list) => ({
      onChanged: (error, items) => (error ? changes.emit("error", error) : changes.emit(list, items.at(-1).name)),
    });
    const listChanged = { tools: follow("tools"), resources: follow("resources") };
    const client = new Client(clientInfo, { versionNegotiation, listChanged });
    const errors = [];
    client.onerror = (error) => errors.push(error);
    t.after(() => client.close());
    const args = ["--watch", "--catalog", catalog];
    await client.connect(new Transport({ command, args, env: process.env, stderr: "ignore" }));
    assert.equal((await client.listTools()).tools.at(-1).name, "orders");

    const heard = Promise.all([once(changes, "tools"), once(changes, "resources")]);
    await writeFile(catalog, catalogOf("customers"));
    assert.deepEqual((await heard).flat(), ["customers", "agent.customers"]);
    assert.deepEqual(errors, []);
  });
}
