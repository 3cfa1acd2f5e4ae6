// The HTTP transport, its limits, and what an operator relies on.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import process from "node:process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { URL, fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { command, select } from "./demo.mjs";
import { demoCatalog, endless, eventually, open, patientCatalog, startServer, toolResult } from "./http_server.mjs";
import { pathOfTool } from "./shell.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const flags = ["--no-auth"];
const initialize = { jsonrpc: "2.0", id: 0, method: "initialize", params: { protocolVersion: "2025-11-25" } };

// The status of each response, for requests that fetch would not send.
async function statusesOf(server, bytes) {
  const socket = await open(server);
  socket.write(bytes);
  return [...(await socket.toArray()).join("").matchAll(/HTTP\/1\.1 (\d+)/g)].map((match) => Number(match[1]));
}

const rawQuery = (headers, body = '{"sql": "SELECT 1"}') => `POST /query HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n${body}`;
const usual = ["Host: localhost", "Connection: close", "Content-Length: 19"];

test("without an issuer it starts only on loopback, with --no-auth", () => {
  for (const args of [["127.0.0.1:0"], ["0.0.0.0:0", "--no-auth"], ["8080", "--no-auth"]]) {
    const { status } = spawnSync(command, ["--catalog", pathOf("../../catalog.yaml"), "--http", ...args], { timeout: 20_000 });
    assert.equal(status, 2, args.join(" "));
  }
});

test("over HTTP", async (t) => {
  const server = await startServer(t, { flags, catalog: patientCatalog });
  const slowSender = await open(server);
  const slowSenderIsDropped = once(slowSender.resume(), "close").catch(() => {});
  slowSender.write("POST /query HTTP/1.1\r\n");
  assert.ok(server.log.some((line) => line.includes("NO AUTHENTICATION")));

  await t.test("/query gives the result object, or the error object under its status", async () => {
    assert.deepEqual((await (await server.query("SELECT count(*) FROM orders")).json()).rows, [{ count: 800 }]);
    for (const [body, status, error] of [
      [{ sql: "DELETE FROM orders" }, 400, "STATEMENT_BLOCKED"],
      [{ sql: "SELECT 1", max_rows: 9999 }, 400, "INVALID_ARGUMENT"],
      [["SELECT 1"], 400, "INVALID_ARGUMENT"],
      [{ sql: `SELECT ${" ".repeat(70_000)}1` }, 413, "INPUT_TOO_LARGE"],
    ]) {
      const response = await server.post("/query", body);
      assert.deepEqual([response.status, (await response.json()).error], [status, error]);
    }
    await eventually(() => server.events().some((event) => event.sql?.startsWith("DELETE") && event.decision === "POLICY_DENIED"));
  });

  await t.test("other hosts and origins are refused", async () => {
    const withHeader = (header) => statusesOf(server, rawQuery([...usual, header]));
    assert.deepEqual(await withHeader(`Origin: ${server.url}`), [200]);
    for (const origin of ["https://evil.example", "null", "http://localhost:1"]) {
      assert.deepEqual(await withHeader(`Origin: ${origin}`), [403]);
    }
    assert.deepEqual(await statusesOf(server, rawQuery(["Host: evil.example", ...usual.slice(1)])), [403]);
    await eventually(() => server.events().filter((event) => event.tool === "/query" && event.error === "PERMISSION_DENIED").length === 4);
  });

  await t.test("requests are limited however they are sent", async () => {
    const chunk = `10000\r\n${"x".repeat(0x10000)}\r\n`;
    for (const [request, statuses] of [
      [rawQuery(["Host: localhost", "Content-Length: 2000000"]), [413]],
      [rawQuery(["Host: localhost", "Transfer-Encoding: chunked"], chunk.repeat(20)), [413]],
      [rawQuery([...usual, "Content-Encoding: gzip"]), [415]],
      [rawQuery([...usual, ...Array(5000).fill("X-Padding: 1")]), [431]],
      [rawQuery([...usual.slice(0, 2), "Transfer-Encoding: chunked"], '13\r\n{"sql": "SELECT 1"}\r\n0\r\nOrigin: null\r\n\r\n'), [200]],
      ["nonsense\r\n\r\n", [400]],
      [rawQuery([...usual, "Expect: 100-continue"]), [100, 200]],
      [rawQuery(["Host: localhost", "Content-Length: 19"]) + rawQuery(usual), [200, 200]],
    ]) {
      assert.deepEqual(await statusesOf(server, request), statuses, request.slice(0, 90));
    }
  });

  await t.test("headers are limited when they come in pieces too", async () => {
    const socket = (await open(server)).setNoDelay();
    const response = once(socket, "data");
    socket.write("GET /healthz HTTP/1.1\r\nX");
    for (let piece = 0; piece < 20; piece++) {
      await sleep(5);
      socket.write(`: ${"x".repeat(2000)}\r\nX`);
    }
    socket.write(": 1\r\n\r\n");
    assert.match((await response)[0], /^HTTP\/1.1 431/);
    socket.destroy();
  });

  await t.test("idle connections and slow senders hold nothing up", async () => {
    const sockets = await Promise.all(Array.from({ length: 400 }, () => open(server)));
    for (const socket of sockets.slice(200)) socket.write(rawQuery(usual, "{"));
    assert.equal((await server.query("SELECT 1")).status, 200);
    assert.ok(sockets.every((socket) => !socket.readableEnded));
    for (const socket of sockets) socket.destroy();
  });

  await t.test("modern requests get the statuses that MCP gives them", async () => {
    const outcome = async (...request) => {
      const response = await server.modern(...request);
      assert.equal(response.headers.get("mcp-session-id"), null);
      return [response.status, (await response.json()).error?.code];
    };
    const call = select("SELECT 1");
    assert.deepEqual(await outcome("tools/call", call, { headers: { "mcp-name": "=?base64?cnVuX3NlbGVjdA==?=" } }), [200, undefined]);
    for (const header of ["mcp-name", "mcp-method", "mcp-protocol-version"]) {
      assert.deepEqual(await outcome("tools/call", call, { headers: { [header]: "other" } }), [400, -32020]);
    }
    const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
    assert.deepEqual(await outcome("tools/list", { _meta }, { headers: { "mcp-protocol-version": "2099-01-01" } }), [400, -32022]);
    assert.deepEqual(await outcome("tools/list", { _meta: {} }), [400, -32602]);
    assert.deepEqual(await outcome("ping"), [404, -32601]);
    assert.deepEqual(await outcome("tools/call", { name: "unknown" }), [200, -32602]);
    assert.equal((await fetch(`${server.url}/mcp`)).status, 405);
  });

  await t.test("a modern call is cancelled by leaving", async () => {
    const controller = new AbortController();
    const call = server.modern("tools/call", select(`${endless} -- left`), { signal: controller.signal });
    await server.comesToUse(1);
    controller.abort();
    await assert.rejects(call);
    await eventually(() => server.events().some((event) => event.sql?.endsWith("left") && event.error === "CANCELLED"));
  });

  await t.test("a long call streams its progress", async () => {
    const headers = { "mcp-session-id": (await server.post("/mcp", initialize)).headers.get("mcp-session-id") };
    const params = { ...select(endless), _meta: { progressToken: "p" } };
    const response = await server.post("/mcp", { jsonrpc: "2.0", id: 6, method: "tools/call", params }, { headers });
    assert.match(response.headers.get("content-type"), /^text\/event-stream/);
    let events = "";
    for await (const bytes of response.body) {
      events += String.fromCharCode(...bytes);
      if (events.includes('"progress":4')) break;
    }
    assert.match(events, /"progressToken":"p","progress":2\}/);
    await server.post("/mcp", { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 6 } }, { headers });
    await server.comesToUse(0);
  });

  await t.test("a legacy call outlives its connection, and is cancelled by a notification", async () => {
    const headers = { "mcp-session-id": (await server.post("/mcp", initialize)).headers.get("mcp-session-id") };
    const controller = new AbortController();
    const request = { jsonrpc: "2.0", id: 7, method: "tools/call", params: select(`${endless} -- told`) };
    const call = server.post("/mcp", request, { headers, signal: controller.signal });
    await server.comesToUse(1);
    controller.abort();
    await assert.rejects(call);
    assert.equal((await server.post("/mcp", request, { headers })).status, 400, "its id is still in use");
    const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } };
    assert.equal((await server.post("/mcp", cancel, { headers })).status, 202);
    await eventually(() => server.events().some((event) => event.sql?.endsWith("told") && event.error === "CANCELLED"));

    assert.equal((await server.post("/mcp", request)).status, 400);
    assert.equal((await fetch(`${server.url}/mcp`, { method: "DELETE", headers })).status, 200);
    assert.equal((await server.post("/mcp", request, { headers })).status, 404);
  });

  await t.test("metrics count calls, and hold no caller's words", async () => {
    await toolResult(await server.modern("tools/call", select("SELECT generate_series(1, 501)")));
    await server.modern("tools/call", { name: "my_secret" });
    const text = await server.metrics();
    assert.match(text, /^mcp_sql_calls_total\{tool="run_select",decision="POLICY_DENIED",error="STATEMENT_BLOCKED"\} 1$/m);
    assert.match(text, /^mcp_sql_warnings_total\{code="TRUNCATED"\} 1$/m);
    assert.match(text, /^mcp_sql_truncations_total 1$/m);
    assert.doesNotMatch(text, /my_secret|SELECT/);
    assert.equal(spawnSync(pathOfTool("promtool"), ["check", "metrics"], { input: text }).status, 0);
    const rules = await readFile(pathOf("../../docs/operations/alerts.yml"), "utf8");
    const names = rules.match(/mcp_sql_\w+/g);
    assert.ok(names, "The rules name no metric.");
    for (const name of names) assert.ok(text.includes(`\n${name}`), name);
    await promisify(execFile)(pathOfTool("promtool"), ["test", "rules", pathOf("alerts_test.yml")]);
  });

  const skip = parseInt(process.versions.node) < 22 && "the suite needs Node.js 22";
  await t.test("the official conformance scenarios pass", { skip }, async () => {
    for (const scenario of ["server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection", "server-sse-multiple-streams"]) {
      const args = ["--yes", "@modelcontextprotocol/conformance@0.1.16", "server", "--url", `${server.url}/mcp`, "--scenario", scenario];
      const { stdout } = await promisify(execFile)("npx", args, { cwd: server.folder });
      assert.match(stdout, /0 failed, 0 warnings/, scenario);
    }
  });

  await t.test("a slow sender is dropped", { timeout: 30_000 }, () => slowSenderIsDropped);
});

test("a reload reaches listeners of both eras", async (t) => {
  const server = await startServer(t, { flags });
  const headers = { "mcp-session-id": (await server.post("/mcp", initialize)).headers.get("mcp-session-id") };
  await server.post("/mcp", { jsonrpc: "2.0", method: "notifications/initialized" }, { headers });
  const streams = [
    await fetch(`${server.url}/mcp`, { headers }),
    await server.modern("subscriptions/listen", { notifications: { toolsListChanged: true } }),
  ];
  await writeFile(server.catalogFile, `${demoCatalog}\nhttp: {resource: "https://other.example/mcp"}`);
  server.child.kill("SIGHUP");
  await eventually(() => server.log.some((line) => line.includes("needs a restart")));
  await writeFile(server.catalogFile, demoCatalog);
  server.child.kill("SIGHUP");
  await eventually(() => server.log.some((line) => line.includes("reloaded the catalog")));
  server.child.kill();
  const [legacy, modern] = await Promise.all(streams.map((stream) => stream.text()));
  assert.match(legacy, /tools\/list_changed/);
  assert.match(modern, /acknowledged.*tools\/list_changed.*"resultType":"complete"/s);
});

test("/readyz does not queue behind a busy pool", async (t) => {
  const server = await startServer(t, { flags, catalog: patientCatalog });
  const controller = new AbortController();
  const calls = Array.from({ length: 8 }, () => server.query(endless, { signal: controller.signal }).catch(() => null));
  await server.comesToUse(4);
  assert.equal((await fetch(`${server.url}/readyz`)).status, 200);
  assert.deepEqual(server.events(), [], "no call has ended");
  assert.match(await server.metrics(), /^mcp_sql_pool_connections\{state="in_use"\} 4$/m);
  controller.abort();
  await Promise.all(calls);
});

test("a call that the transport refuses leaves one event", async (t) => {
  const server = await startServer(t, { flags });
  const session = { "mcp-session-id": (await server.post("/mcp", initialize)).headers.get("mcp-session-id") };
  const params = select("SELECT 1");
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  const legacy = (changes, headers = session) => server.post("/mcp", { ...call, ...changes }, { headers });
  const modernHeader = { "mcp-protocol-version": "2026-07-28" };
  const cases = [
    [400, () => server.modern("tools/call", params, { headers: { "mcp-name": "other" } })],
    [400, () => server.modern("tools/call", params, { headers: { "mcp-method": "ping" } })],
    [400, () => server.modern("tools/call", params, { capabilities: null })],
    [200, () => server.modern("tools/call", { ...params, arguments: [] })],
    [200, () => server.modern("tools/call", {})],
    [200, () => server.modern("resources/read", { uri: "x" }, { headers: { "mcp-name": "x" } })],
    [400, () => legacy({}, modernHeader)],
    [202, () => legacy({ id: undefined }, modernHeader)],
    [400, () => legacy({}, {})],
    [404, () => legacy({}, { "mcp-session-id": "ended" })],
    [400, () => legacy({}, { ...session, "mcp-protocol-version": "other" })],
    [400, () => legacy({ jsonrpc: "1.0" })],
    [202, () => legacy({ id: undefined })],
    [200, () => legacy({ params: 1 })],
    [200, () => legacy({ method: "resources/read", params: { uri: "x" } })],
    [400, () => server.post("/mcp", [call], { headers: session })],
    [400, () => fetch(`${server.url}/mcp`, { method: "POST", body: JSON.stringify(call).slice(0, -1) })],
  ];
  for (const [status, send] of cases) {
    const before = server.events().length;
    assert.equal((await send()).status, status, `${send}`);
    await server.query("SELECT 'marker'");
    await eventually(() => server.events().slice(before).some((event) => event.sql?.includes("marker")));
    assert.deepEqual(server.events().slice(before).map((event) => event.error !== null), [true, false], `${send}`);
  }
});

test("SIGTERM lets a call finish", async (t) => {
  const server = await startServer(t, { flags });
  await open(server);
  const call = server.query(endless);
  await server.comesToUse(1);
  server.child.kill();
  assert.equal((await call).status, 504);
  assert.deepEqual(await server.exited, [0, null]);
});

test("without its database it is alive and not ready", async (t) => {
  const server = await startServer(t, { flags, env: { DATABASE_URL: "host=/nonexistent", TENANT_ID: "1" } });
  assert.equal((await fetch(`${server.url}/healthz`)).status, 200);
  assert.equal((await fetch(`${server.url}/readyz`)).status, 503);
  assert.equal((await server.query("SELECT 1")).status, 503);
});
