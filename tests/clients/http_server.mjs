// The real program serving HTTP on loopback, and plain ways to call it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { URL } from "node:url";

import { command } from "./demo.mjs";

export const demoCatalog = await readFile(new URL("../../catalog.yaml", import.meta.url), "utf8");
export const endless = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT count(*) FROM t";
// With it, only a cancellation ends that query, however slow the machine.
export const patientCatalog = demoCatalog.replace(/query_timeout_ms: \d+/, "query_timeout_ms: 600000");

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function open(server) {
  const socket = connect(new URL(server.url).port, "127.0.0.1").setEncoding("utf8").on("error", () => {});
  await once(socket, "connect");
  return socket;
}

export async function eventually(holds) {
  for (let tries = 0; !(await holds()); tries++) {
    if (tries === 1000) throw new Error(`never came true: ${holds}`);
    await sleep(20);
  }
}

// `folder` is the TMPDIR of a running demo.
export async function demoDatabaseIn(folder, role) {
  const socketFolder = (await readdir(folder, { withFileTypes: true })).find((entry) => entry.isDirectory());
  return `host=${join(folder, socketFolder.name)} dbname=postgres user=${role}`;
}

// It runs on a demo database of its own, unless `env` has a DATABASE_URL. `t` is the test that it ends with.
export async function startServer(t, { catalog = demoCatalog, port = 0, flags = [], env = {}, keepsLog = true } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "http-"));
  await chmod(folder, 0o755);
  const catalogFile = join(folder, "catalog.yaml");
  await writeFile(catalogFile, catalog);
  const args = [env.DATABASE_URL ? "serve" : "demo", "--http", `127.0.0.1:${port}`, "--catalog", catalogFile, ...flags];
  const child = spawn(command, args, { env: { ...process.env, TMPDIR: folder, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "close");
  t.after(async () => {
    child.kill();
    await exited;
    await rm(folder, { recursive: true });
  });

  const log = [];
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      if (keepsLog || log.length < 100) log.push(line);
      const listening = /listening on (.*)\/mcp/.exec(line);
      if (listening) resolve(listening[1]);
    });
    exited.then(([status]) => reject(new Error(`exit ${status}: ${log.join("\n")}`)));
  });

  const post = (path, body, { token, headers, signal } = {}) =>
    fetch(url + path, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }), ...headers },
      signal,
    });
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  return {
    url,
    child,
    exited,
    log,
    folder,
    catalogFile,
    post,
    metrics,
    query: (sql, options) => post("/query", { sql }, options),
    events: () => log.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line)),
    comesToUse: (count) => eventually(async () => (await metrics()).includes(`{state="in_use"} ${count}\n`)),
    // A request of the modern era.
    modern(method, params = {}, { capabilities = {}, headers, ...options } = {}) {
      const _meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
      };
      const routing = { "mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": params.name ?? "" };
      const message = { jsonrpc: "2.0", id: 1, method, params: { _meta, ...params } };
      return post("/mcp", message, { headers: { ...routing, ...headers }, ...options });
    },
    // For a replica on the same database.
    databaseUrl: (role = "agent_ro") => demoDatabaseIn(folder, role),
  };
}

// The result object or the error object in a response to tools/call.
export const toolResult = async (response) => JSON.parse((await response.json()).result.content[0].text);
