// What callers with no token can do to callers with one, to the probes and to the audit trail.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { command } from "./demo.mjs";
import { demoCatalog, eventually, open, startServer } from "./http_server.mjs";
import { startSigner } from "./signer.mjs";

const times = (count, make) => Promise.all(Array.from({ length: count }, make));
const statusOf = async (server, path) => (await fetch(server.url + path)).status;
const counted = (events) => events.reduce((sum, event) => sum + (event.event === "http.refusals" ? event.count : 1), 0);

test("strangers' unfinished requests hold little memory", async (t) => {
  const signer = await startSigner(t);
  const server = await startServer(t, { catalog: demoCatalog + signer.section });
  const peakMiB = async () => /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${server.child.pid}/status`, "utf8"))[1] / 1024;
  const before = await peakMiB();
  const body = Buffer.alloc((1 << 20) - 1, " ");
  const start = "POST /query HTTP/1.1\r\nHost: localhost\r\n";
  for (const parts of [
    [`${start}Content-Length: 1048576\r\n\r\n`, body],
    [`${start}Authorization: Bearer a.b.c\r\nTransfer-Encoding: chunked\r\n\r\n100000\r\n`, body],
    [start, "a:1\r\n".repeat(6000)],
  ]) {
    const sockets = await times(300, async () => {
      const socket = await open(server);
      for (const part of parts) await new Promise((written) => socket.write(part, written));
      return socket;
    });
    assert.equal((await server.query(`SELECT 1${" ".repeat(50_000)}`, { token: signer.token() })).status, 200);
    assert.equal(await statusOf(server, "/healthz"), 200);
    for (const socket of sockets) socket.destroy();
  }
  // A sanitizer keeps freed memory aside.
  const isSanitized = /libasan|libtsan|__[at]san_init/.test(await readFile(command, "latin1"));
  const growth = (await peakMiB()) - before;
  t.diagnostic(`the peak grew by ${growth.toFixed(1)} MiB`);
  assert.ok(isSanitized || growth < 48, `${growth} MiB`);
});

test("past a rate, strangers' refusals are counted", async (t) => {
  const signer = await startSigner(t);
  const server = await startServer(t, { catalog: demoCatalog + signer.section });
  for (let sent = 0; sent < 200; sent++) assert.equal((await server.query("SELECT 1")).status, 401);
  assert.equal((await server.query("DELETE FROM orders", { token: signer.token() })).status, 400);
  const metrics = await server.metrics();
  assert.match(metrics, /^mcp_sql_strangers_refused_total\{audit="event"\} 60$/m);
  assert.match(metrics, /^mcp_sql_strangers_refused_total\{audit="count"\} 140$/m);

  server.child.kill();
  await server.exited;
  const ofStrangers = server.events().filter((event) => event.actor === null);
  assert.equal(ofStrangers.filter((event) => event.event === "mcp.call").length, 60);
  assert.equal(counted(ofStrangers), 200);
  assert.equal(server.events().filter((event) => event.actor === "ana").length, 1);
});

test("while the audit table is locked, strangers hold nothing up, and none goes uncounted", async (t) => {
  const signer = await startSigner(t);
  const demo = await startServer(t, { flags: ["--no-auth"] });
  const owner = await demo.databaseUrl("postgres");
  const psql = (input) => execFileSync("psql", ["-XAtq", "-v", "ON_ERROR_STOP=1", owner], { input, encoding: "utf8" });
  psql(execFileSync(command, ["audit", "--ddl", "--catalog", demo.catalogFile]));
  const server = await startServer(t, {
    catalog: `${demoCatalog}${signer.section}audit: {url_env: AUDIT_URL}\n`,
    env: { DATABASE_URL: await demo.databaseUrl(), AUDIT_URL: await demo.databaseUrl("audit_writer") },
  });
  const locker = spawn("psql", ["-XAtq", owner]);
  t.after(() => locker.kill());
  locker.stdin.write("BEGIN; LOCK audit_events; SELECT 'locked';\n");
  await once(locker.stdout, "data");

  const statuses = await times(300, async () => (await server.query("SELECT 1")).status);
  assert.deepEqual(new Set(statuses), new Set([401]));
  assert.equal((await server.modern("tools/list", {}, { token: signer.token() })).status, 200);
  assert.deepEqual([await statusOf(server, "/healthz"), await statusOf(server, "/readyz")], [200, 200]);
  assert.ok(psql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'audit_writer'") <= 2, "one writes at a time");

  locker.stdin.end();
  await once(locker, "close");
  const stored = () => JSON.parse(psql("SELECT coalesce(jsonb_agg(event), '[]') FROM audit_events"));
  await eventually(() => counted(stored()) >= 300);
  assert.equal(counted(stored()), 300);
});
