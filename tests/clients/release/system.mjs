// What each port does in its own way: pipes, sockets, threads, files, processes and certificates. It tests the program
// that SERVER names, or else the Windows one of dist/, under Wine if this is not Windows.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { URL, fileURLToPath } from "node:url";

import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { clientInfo, firstTools, select } from "../demo.mjs";
import { endless, eventually, freePort } from "../http_server.mjs";
import { catalog, dist, newCertificate, newFolder, output, startDatabase } from "./stage.mjs";

const program = resolve(process.env.SERVER || dist("mcp-readonly-sql-windows-x64.exe"));
const isWindows = program.endsWith(".exe");
const isWine = isWindows && process.platform !== "win32";
if (isWine) startWine();
const database = await startDatabase();
const patient = "limits: {query_timeout_ms: 60000}\n";

// A Wine of the tests' own. It is started first, or its services would inherit a test's pipes.
function startWine() {
  const WINEPREFIX = fileURLToPath(new URL("../../../build-matrix/wine", import.meta.url));
  mkdirSync(WINEPREFIX, { recursive: true });
  Object.assign(process.env, { WINEPREFIX, WINEDEBUG: "-all", WINEDLLOVERRIDES: "mscoree,mshtml=", LC_ALL: "C.UTF-8" });
  output("wineserver", ["--persistent"], { stdio: "ignore" });
  after(() => output("wineserver", ["--kill"]));
  output("wine", ["wineboot"], { stdio: "ignore" });
}

// A folder with a catalog and `files`, and ways to run the program in it.
function place(settings = "", files = {}) {
  const cwd = newFolder();
  const path = (name) => join(cwd, name);
  for (const [name, text] of Object.entries({ "catalog.yaml": catalog + settings, ...files })) writeFileSync(path(name), text);
  const launch = (args, env) => ({
    command: isWine ? "wine" : program,
    args: isWine ? [program, ...args] : args,
    cwd,
    env: { ...process.env, DATABASE_URL: database.url(), ...env },
  });
  const start = (given, env) => {
    const { command, args, ...options } = launch(given, env);
    const child = spawn(command, args, options);
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
    return { child, seen, ended: once(child, "close").then(([status]) => ({ status, ...seen })) };
  };
  const run = (args, env, input = "") => {
    const { child, ended } = start(args, env);
    child.stdin.end(input);
    return ended;
  };
  const connect = async (t, args = [], [Client, Transport, options] = [Client1, Transport1]) => {
    const client = new Client(clientInfo, options);
    t.after(() => client.close());
    await client.connect(new Transport({ ...launch(args), stderr: "ignore" }));
    return client;
  };
  return { path, start, run, connect, query: (env) => run(["query", "SELECT max(id) FROM orders"], env) };
}

const answer = /^7\n\(1 row\)/m;
const call = async (client, sql) => JSON.parse((await client.callTool(select(sql))).content[0].text);
const runningQueries = () =>
  Number(database.sql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'reader' AND state = 'active'"));

// Wine keeps an access list as a mode, in which the group stands for Administrators.
function assertPrivate(file) {
  if (process.platform === "win32") assert.doesNotMatch(output("icacls", [file]), /\(I\)|Everyone|\\Users:/);
  else assert.equal(statSync(file).mode & (isWine ? 0o007 : 0o077), 0);
}

// Four take every connection, and two wait.
async function cancelsCalls(client, callWith) {
  const controller = new AbortController();
  const outcomes = Promise.allSettled(Array.from({ length: 6 }, () => callWith(select(endless), { signal: controller.signal })));
  await eventually(() => runningQueries() === 4);
  controller.abort();
  assert.ok((await outcomes).every(({ status }) => status === "rejected"));
  await eventually(() => runningQueries() === 0);
  assert.equal((await call(client, "SELECT 1")).status, "ok");
}

const clients = {
  "1.x": [Client1, Transport1],
  "2.x, legacy": [Client2, Transport2, { versionNegotiation: { mode: "legacy" } }],
  "2.x, modern": [Client2, Transport2, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
};
for (const [name, kind] of Object.entries(clients)) {
  test(`client ${name} lists, selects and cancels`, async (t) => {
    const client = await place(patient).connect(t, [], kind);
    assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), firstTools);
    const described = await client.callTool({ name: "describe_view", arguments: { name: "orders" } });
    assert.equal(described.structuredContent.columns[0].name, "id");
    assert.deepEqual((await call(client, "SELECT max(id) FROM orders")).rows, [{ max: 7 }]);
    await cancelsCalls(client, (request, options) =>
      kind[0] === Client1 ? client.callTool(request, undefined, options) : client.callTool(request, options),
    );
  });
}

test("statements get their values and their refusals", async (t) => {
  const client = await place("limits: {query_timeout_ms: 3000}\n").connect(t);
  const values = `SELECT 'ñ😀\r\n\x1a' AS words, 9007199254740993 AS big, 0.1::float8 AS part,
    '[1.5, 0.1234567890123456789]'::json AS list, timestamp '2040-02-29 10:00' AS late`;
  assert.deepEqual((await call(client, values)).rows, [
    { words: "ñ😀\r\n\x1a", big: "9007199254740993", part: 0.1, list: [1.5, "0.1234567890123456789"], late: "2040-02-29T10:00:00" },
  ]);
  assert.deepEqual((await call(client, `SELECT 1${"+1".repeat(479)} AS n`)).rows, [{ n: 480 }]);
  assert.equal((await call(client, "SELECT repeat('x', 500) FROM generate_series(1, 5000)")).truncated, true);
  const refusals = {
    STATEMENT_BLOCKED: "DELETE FROM orders",
    RELATION_NOT_ALLOWED: "SELECT * FROM notes",
    FUNCTION_NOT_ALLOWED: "SELECT pg_read_file('x')",
    SYNTAX_ERROR: "SELECT FROM FROM",
    INPUT_TOO_LARGE: `SELECT 1${"+1".repeat(30_000)}`,
    TIMEOUT: endless,
  };
  for (const [code, sql] of Object.entries(refusals)) assert.equal((await call(client, sql)).error, code);

  const sums = await Promise.all(Array.from({ length: 50 }, (_, n) => call(client, `SELECT ${n} + 1 AS n`)));
  assert.deepEqual(sums.map(({ rows }) => rows[0].n), Array.from({ length: 50 }, (_, n) => n + 1));
  database.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'reader'");
  assert.equal((await call(client, "SELECT 1")).status, "ok");
});

test("stdio carries bytes as they are, and ends with its input", async () => {
  const ping = (id) => JSON.stringify({ jsonrpc: "2.0", id, method: "ping" });
  const { status, stdout } = await place().run([], {}, `${ping("é")}\r\n\x1a\n${ping(2)}`);
  assert.equal(status, 0);
  assert.doesNotMatch(stdout, /\r/);
  assert.deepEqual(stdout.trimEnd().split("\n").map((line) => JSON.parse(line).id ?? null), ["é", null, 2]);
});

test("arguments, variables and paths may be in any script", async () => {
  const here = place("", { "каталог 目录.yaml": `${catalog}audit: {file: "журнал 😀.jsonl"}\r\n` });
  const args = ["query", "--catalog", "каталог 目录.yaml", "--csv", `SELECT 'ñ "目" \\😀' AS "Ω"`];
  const { stdout } = await here.run(args, { MCP_ACTOR: "José 山田" });
  assert.match(stdout, /Ω\r?\n"ñ ""目"" \\😀"\r?\n$/);
  assert.equal(JSON.parse(readFileSync(here.path("журнал 😀.jsonl"), "utf8")).actor, "José 山田");
});

test("servers share a private audit file, through a torn line and a rotation", async (t) => {
  const here = place("audit: {file: audit.jsonl}\n");
  const lines = (name) => readFileSync(here.path(name), "utf8").trimEnd().split("\n");
  const servers = await Promise.all([here.connect(t), here.connect(t)]);
  await Promise.all(servers.flatMap((client) => Array.from({ length: 20 }, () => call(client, "SELECT 1"))));
  assert.deepEqual(lines("audit.jsonl").map((line) => JSON.parse(line).decision), Array(40).fill("ALLOWED"));
  assertPrivate(here.path("audit.jsonl"));

  renameSync(here.path("audit.jsonl"), here.path("old.jsonl"));
  writeFileSync(here.path("audit.jsonl"), '{"torn');
  await call(servers[0], "DELETE FROM orders");
  assert.equal(JSON.parse(lines("audit.jsonl")[1]).decision, "POLICY_DENIED");
  assert.match((await here.run(["audit", "--file", "old.jsonl", "--top"])).stdout, /\b40\b/);
});

test("no rows are given when the audit file keeps nothing", async () => {
  const { status, stdout } = await place(`audit: {file: ${isWindows ? "NUL" : "/dev/null"}}\n`).query();
  assert.notEqual(status, 0);
  assert.doesNotMatch(stdout, answer);
});

test("HTTP serves the holder of a token, until it is revoked", async (t) => {
  const here = place(`${patient}http: {tokens_file: tokens.json}\n`);
  const create = async (actor) => (await here.run(["token", "create", "--actor", actor])).stdout.trim();
  const tokens = await Promise.all(["ana", "bo", "cy"].map(create));
  assertPrivate(here.path("tokens.json"));
  const address = `127.0.0.1:${await freePort()}`;
  const server = here.start(["serve", "--http", address]);
  t.after(() => server.child.kill("SIGKILL"));
  await eventually(() => server.seen.stderr.includes("listening on"));
  const statusFor = async (token) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    return (await fetch(`http://${address}/query`, { method: "POST", headers, body: '{"sql": "SELECT 1"}' })).status;
  };
  assert.deepEqual(await Promise.all([...tokens, "wrong"].map(statusFor)), [200, 200, 200, 401]);
  assert.equal((await here.run(["serve", "--http", address])).status, 1, "the port is taken");

  const client = new Client1(clientInfo);
  const requestInit = { headers: { authorization: `Bearer ${tokens[0]}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://${address}/mcp`), { requestInit }));
  assert.deepEqual((await call(client, "SELECT max(id) FROM orders")).rows, [{ max: 7 }]);
  const controller = new AbortController();
  const cancelled = assert.rejects(client.callTool(select(endless), undefined, { signal: controller.signal }));
  await eventually(() => runningQueries() === 1);
  controller.abort();
  await cancelled;
  await eventually(() => runningQueries() === 0);
  await client.close();

  await here.run(["token", "revoke", "--actor", "bo"]);
  await eventually(async () => (await statusFor(tokens[1])) === 401);
  assert.equal(await statusFor(tokens[2]), 200);
  if (process.platform === "win32") return; // Node.js cannot send Ctrl+C there.
  server.child.kill("SIGINT");
  assert.equal((await server.ended).status, 0);
});

test("a tokens file that anyone can write is refused", async () => {
  const here = place("http: {tokens_file: tokens.json}\n", { "tokens.json": '{"version": 1, "tokens": []}' });
  if (process.platform === "win32") output("icacls", [here.path("tokens.json"), "/grant", "*S-1-1-0:M"]);
  else chmodSync(here.path("tokens.json"), 0o666);
  assert.match((await here.run(["token", "list"])).stderr, isWindows ? /anyone could .* icacls/ : /anyone could .* chmod/);
});

test("Ctrl+C cancels the statement that runs", { skip: process.platform === "win32" }, async () => {
  const { child, ended } = place(patient).start(["query", endless]);
  await eventually(() => runningQueries() === 1);
  child.kill("SIGINT");
  assert.equal((await ended).status, 1);
  await eventually(() => runningQueries() === 0);
});

test("--watch reloads a catalog that is saved", async (t) => {
  const here = place();
  const client = await here.connect(t, ["--watch"]);
  assert.equal((await call(client, "SELECT * FROM notes")).error, "RELATION_NOT_ALLOWED");
  writeFileSync(here.path("catalog.yaml"), catalog.replace("orders", "notes"));
  await eventually(async () => (await call(client, "SELECT * FROM notes")).status === "ok");
});

test("a password comes from a command", async () => {
  const script = isWindows ? "the vault.cmd" : "the vault";
  const withArgument = (argument) => {
    const here = place(`connection: {password_command: ["./the vault", "${argument}"]}\n`, {
      [script]: isWindows ? '@if "%~1"=="my role" echo secret\r\n' : '#!/bin/sh\n[ "$1" = "my role" ] && echo secret\n',
    });
    chmodSync(here.path(script), 0o755);
    const env = { DATABASE_URL: database.url().replace(":secret", "") };
    return here.run(["query", "--catalog", "catalog.yaml", "SELECT max(id) FROM orders"], env);
  };
  assert.match((await withArgument("my role")).stdout, answer);
  assert.equal((await withArgument("another role")).status, 1);
  if (isWindows) assert.match((await withArgument("a & b")).stderr, /is a batch file/);
});

test("a certificate is verified against a file", async () => {
  const here = place("", { "right.pem": database.cert, "wrong.pem": newCertificate("db.test").cert });
  const against = (file) => ({ DATABASE_URL: database.url("db.test", `hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=${file}`) });
  assert.match((await here.query(against("right.pem"))).stdout, answer);
  assert.match((await here.query(against("wrong.pem"))).stderr, /certificate verify failed/);
});

// Wine's registry is the test's own. A real machine's store is left alone.
function trustInWine(t, pem) {
  const { raw, fingerprint } = new X509Certificate(pem);
  const key = `HKCU\\Software\\Microsoft\\SystemCertificates\\Root\\Certificates\\${fingerprint.replaceAll(":", "")}`;
  const header = new Uint32Array([32, 1, raw.length]); // The property that holds a certificate, its encoding and its size.
  const blob = [...new Uint8Array(header.buffer), ...raw].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  output("wine", ["reg", "add", key, "/v", "Blob", "/t", "REG_BINARY", "/d", blob, "/f"]);
  t.after(() => output("wine", ["reg", "delete", key, "/f"]));
}

test("Windows' own authorities count for the database and for a model", { skip: !isWine }, async (t) => {
  const certificate = newCertificate("localhost");
  const reply = JSON.stringify({ choices: [{ message: { role: "assistant", content: "Hello." } }] });
  const gateway = createServer(certificate, (request, response) => request.resume().on("end", () => response.end(reply)));
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  t.after(() => gateway.close());
  const here = place(`model: {url: "https://localhost:${gateway.address().port}/"}\n`);
  const env = { SSL_CERT_FILE: undefined, SSL_CERT_DIR: undefined, no_proxy: "localhost" };
  const ask = () => here.run(["ask", "Hello?"], env);
  const query = () => here.query({ ...env, DATABASE_URL: database.url("db.test", "hostaddr=127.0.0.1&sslrootcert=system") });

  assert.match((await query()).stderr, /certificate verify failed/);
  assert.match((await ask()).stderr, /SSL certificate problem/);
  trustInWine(t, database.cert);
  trustInWine(t, certificate.cert);
  assert.match((await query()).stdout, answer);
  assert.match((await ask()).stdout, /The model ran no query/);
});

test("config gives Windows' paths", { skip: !isWindows }, async () => {
  const { stdout, stderr } = await place().run(["config", "claude-desktop"]);
  const { command, args } = JSON.parse(stdout).mcpServers["readonly-sql"];
  assert.match(command, /^[A-Z]:\\.*\.exe$/);
  assert.match(args.at(-1), /^[A-Z]:\\.*\\release é [^/]*\\catalog\.yaml$/);
  assert.match(stderr, /%APPDATA%\\Claude\\claude_desktop_config\.json[^]*%APPDATA%\\postgresql\\pgpass\.conf/);
});

test("a demo that cannot start says how to get PostgreSQL, and leaves nothing", async () => {
  const initdb = isWindows ? "initdb.cmd" : "initdb";
  const here = place("", { [initdb]: isWindows ? "@cd\r\n@exit /b 1\r\n" : "#!/bin/sh\npwd\nexit 1\n" });
  chmodSync(here.path(initdb), 0o755);
  const { status, stderr } = await here.run(["demo"], { PG_BIN: isWindows ? "." : here.path(".") });
  assert.equal(status, 1);
  assert.match(stderr, isWindows ? /winget install/ : /install.* postgresql/);
  const [named] = /^.*mcp-readonly-sql-\w{6}(?=\r?$)/m.exec(stderr);
  const folder = isWine ? output("wine", ["winepath", "--unix", named]).trim() : named;
  assert.deepEqual([existsSync(dirname(folder)), existsSync(folder)], [true, false]);
});
