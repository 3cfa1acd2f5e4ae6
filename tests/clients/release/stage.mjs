// What the tests of dist/ share. scripts/matrix runs them as root, in a network of their own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { after } from "node:test";
import { URL, fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { clientInfo, firstTools, select } from "../demo.mjs";
import { freePort } from "../http_server.mjs";

export const dist = (name) => fileURLToPath(new URL(`../../../dist/${name}`, import.meta.url));
export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
export const [, version] = /project\(\S+ VERSION (\S+)/.exec(readFileSync(dist("../CMakeLists.txt"), "utf8"));
export const output = (command, args, options) => execFileSync(command, args, { encoding: "utf8", stdio: "pipe", ...options });

// It lists one of the database's two tables.
export const catalog = "version: 1\nviews: [{name: public.orders}]\n";

const endings = [];
after(() => endings.reverse().forEach((end) => end()));

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "release é "));
  chmodSync(folder, 0o755);
  endings.push(() => rmSync(folder, { recursive: true }));
  return folder;
}

// Self-signed, so it is its own authority.
export function newCertificate(host) {
  const folder = newFolder();
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const subject = ["-subj", `/CN=${host}`, "-addext", `subjectAltName=DNS:${host}`];
  output("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject]);
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

// A PostgreSQL on loopback that takes only TLS and SCRAM, with a certificate for db.test.
export async function startDatabase() {
  const releases = "/usr/lib/postgresql";
  const bin = process.env.PG_BIN || join(releases, readdirSync(releases).sort().at(-1), "bin");
  const [folder, port, certificate, nobody] = [newFolder(), await freePort(), newCertificate("db.test"), 65534];
  const account = process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : {};
  const env = { PGDATA: folder, PGPORT: port, LC_ALL: "C", SystemRoot: process.env.SystemRoot };
  const run = (program, args, options) => output(join(bin, program), args, { ...account, cwd: folder, env, ...options });
  const sql = (text) => run("psql", ["-At", `--command=${text}`, "postgresql://postgres@127.0.0.1/postgres"]);
  const handOver = (path) => account.uid && chownSync(path, nobody, nobody);
  const put = (name, content) => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    handOver(join(folder, name));
  };
  handOver(folder);
  run("initdb", ["--no-sync", "--encoding=UTF8", "--username=postgres"]);
  put("server.key", certificate.key);
  put("server.crt", certificate.cert);
  put("pg_hba.conf", "hostssl all postgres 127.0.0.1/32 trust\nhostssl all reader 127.0.0.1/32 scram-sha-256\n");
  put("postgresql.auto.conf", "ssl = on\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n");
  run("pg_ctl", ["start", "--log=log"], { stdio: "ignore" }); // On Windows the server would hold a pipe open.
  endings.push(() => run("pg_ctl", ["stop", "--mode=immediate"]));
  sql(
    `CREATE TABLE orders AS SELECT generate_series(1, 7) AS id;
     CREATE TABLE notes (body text);
     CREATE ROLE reader LOGIN PASSWORD 'secret';
     GRANT SELECT ON orders, notes TO reader`,
  );
  return {
    cert: certificate.cert,
    sql,
    url: (host = "127.0.0.1", query = "") => `postgresql://reader:secret@${host}:${port}/postgres?${query}`,
  };
}

// The official client launches a server, and gets an answer and a refusal. Gives the names of the views.
export async function converse(launch) {
  const client = new Client(clientInfo);
  await client.connect(new StdioClientTransport(launch));
  try {
    assert.equal(client.getServerVersion().version, version);
    assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), firstTools);
    assert.deepEqual((await client.callTool(select("SELECT max(id) FROM orders"))).structuredContent?.rows, [{ max: 7 }]);
    assert.equal((await client.callTool(select("DELETE FROM orders"))).isError, true);
    const { views } = (await client.callTool({ name: "list_views", arguments: {} })).structuredContent;
    return views.map(({ name }) => name).sort();
  } finally {
    await client.close();
  }
}
