// The replies of each revision, as they are on the wire, against the schemas that the official clients export.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";

import * as schemas2 from "@modelcontextprotocol/core";
import * as schemas1 from "@modelcontextprotocol/sdk/types.js";

import { args, clientInfo, command, select, views } from "./demo.mjs";

const legacyRevisions = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const modernRevision = "2026-07-28";

class Conversation {
  constructor(schemaSets, commonParams) {
    this.schemaSets = schemaSets;
    this.commonParams = commonParams;
    this.server = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
    this.exited = once(this.server, "exit");
    this.lines = createInterface({ input: this.server.stdout })[Symbol.asyncIterator]();
    this.lastId = 0;
  }

  check(schema, value) {
    for (const schemas of this.schemaSets) schemas[schema].parse(value);
    return value;
  }

  async exchange(line) {
    this.server.stdin.write(`${line}\n`);
    return JSON.parse((await this.lines.next()).value);
  }

  async ask(method, params) {
    const id = ++this.lastId;
    const request = { jsonrpc: "2.0", id, method, params: { ...params, ...this.commonParams } };
    const reply = await this.exchange(JSON.stringify(request));
    assert.equal(reply.id, id);
    return reply;
  }

  async expectResult(schema, method, params) {
    return this.check(schema, this.check("JSONRPCResultResponseSchema", await this.ask(method, params)).result);
  }

  async expectError(code, pendingReply) {
    assert.equal(this.check("JSONRPCErrorResponseSchema", await pendingReply).error.code, code);
  }
}

async function converse(conversation, open) {
  const expect = (...request) => conversation.expectResult(...request);
  try {
    await open(expect);
    await expect("ListToolsResultSchema", "tools/list");
    for (const call of [{ name: "list_views" }, { name: "describe_view", arguments: { name: views[0] } }, select("SELECT 1")]) {
      assert.ok(!(await expect("CallToolResultSchema", "tools/call", call)).isError);
    }
    assert.ok((await expect("CallToolResultSchema", "tools/call", select("DELETE FROM orders"))).isError);

    const { resources } = await expect("ListResourcesResultSchema", "resources/list");
    await expect("ReadResourceResultSchema", "resources/read", { uri: resources[0].uri });
    await expect("ListResourceTemplatesResultSchema", "resources/templates/list");

    await conversation.expectError(-32602, conversation.ask("tools/call", { name: "unknown" }));
    await conversation.expectError(-32601, conversation.ask("unknown"));
    await conversation.expectError(-32700, conversation.exchange("{oops"));
  } finally {
    conversation.server.stdin.end();
  }
  assert.deepEqual(await conversation.exited, [0, null]);
}

for (const protocolVersion of legacyRevisions) {
  test(`replies in ${protocolVersion}`, { timeout: 60_000 }, () =>
    converse(new Conversation([schemas1, schemas2], {}), async (expect) => {
      const opened = await expect("InitializeResultSchema", "initialize", { protocolVersion, capabilities: {}, clientInfo });
      assert.equal(opened.protocolVersion, protocolVersion);
      await expect("EmptyResultSchema", "ping");
    }));
}

test(`replies in ${modernRevision}`, { timeout: 60_000 }, () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": modernRevision,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return converse(new Conversation([schemas2], { _meta }), async (expect) => {
    assert.ok((await expect("DiscoverResultSchema", "server/discover")).supportedVersions.includes(modernRevision));
  });
});
