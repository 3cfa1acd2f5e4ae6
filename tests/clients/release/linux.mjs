// The static program, in a root that has nothing else: no library, no /proc, no /dev.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFile } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { dirname, join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { catalog, converse, dist, newCertificate, newFolder, output, startDatabase } from "./stage.mjs";

const database = await startDatabase();
const verified = "sslmode=verify-full&sslrootcert=system&channel_binding=require";
const hosts = "127.0.0.1 db.test other.test model.test\n";

// Gives the arguments with which chroot runs the program there, as a user with no name.
function rootWith(files) {
  const root = newFolder();
  copyFileSync(dist("mcp-readonly-sql-linux-x64"), join(root, "program"));
  for (const [name, content] of Object.entries({ "catalog.yaml": catalog, ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return ["--userspec=4321:4321", root, "/program"];
}

const runIn = (files, args, url) =>
  new Promise((resolve) => {
    const env = { PATH: process.env.PATH, DATABASE_URL: url };
    execFile("chroot", [...rootWith(files), ...args], { env }, (_, stdout, stderr) => resolve(stdout + stderr));
  });
const query = (files, url) => runIn(files, ["query", "SELECT max(id) FROM orders"], url);
const answer = /^7\n\(1 row\)/m;

// It says that every name is 127.0.0.1.
async function startNameServer(t) {
  const socket = createSocket("udp4").bind(53, "127.0.0.1");
  socket.on("message", (request, { port, address }) => {
    const question = request.subarray(12, request.indexOf(0, 12) + 5);
    const isForIpv4 = question.readUInt16BE(question.length - 4) === 1;
    const header = Buffer.from([request[0], request[1], 0x81, 0x80, 0, 1, 0, Number(isForIpv4), 0, 0, 0, 0]);
    const record = Buffer.from(isForIpv4 ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1] : []);
    socket.send(Buffer.concat([header, question, record]), port, address);
  });
  await once(socket, "listening");
  t.after(() => socket.close());
}

test("serves stdio", async () => {
  const views = await converse({ command: "chroot", args: rootWith({}), env: { DATABASE_URL: database.url() } });
  assert.deepEqual(views, ["public.orders"]);
});

test("parses the SQL of PostgreSQL 17", async () => {
  const plan = await runIn({}, ["query", "SELECT JSON_VALUE(pg_read_file('x'), '$' RETURNING int)"], database.url());
  assert.match(plan, /pg_read_file.* not allowed/);
});

test("verifies the database's certificate and name", async () => {
  const trusting = { "etc/hosts": hosts, "etc/ssl/cert.pem": database.cert };
  assert.match(await query(trusting, database.url("db.test", verified)), answer);
  assert.match(await query(trusting, database.url("other.test", verified)), /does not match host name/);
  assert.match(await query({ "etc/hosts": hosts }, database.url("db.test", verified)), /certificate verify failed/);
});

test("finds an authority in Debian's folder of certificates", async () => {
  const hash = output("openssl", ["x509", "-noout", "-hash"], { input: database.cert }).trim();
  const files = { "etc/hosts": hosts, [`etc/ssl/certs/${hash}.0`]: database.cert };
  assert.match(await query(files, database.url("db.test", verified)), answer);
});

test("asks DNS for a name, and ignores settings that are meant for the machine's own libraries", async (t) => {
  const files = {
    "etc/resolv.conf": "nameserver 127.0.0.1\n",
    "etc/nsswitch.conf": "hosts: resolve [UNAVAIL=return] files dns\n",
    "etc/ssl/openssl.cnf": "openssl_conf = init\n[init]\nproviders = list\n[list]\nfips = fips\n[fips]\nactivate = 1\n",
    "etc/ssl/cert.pem": database.cert,
  };
  assert.match(await query(files, database.url("db.test", verified)), /could not translate host name/);
  await startNameServer(t);
  assert.match(await query(files, database.url("db.test", verified)), answer);
});

test("reaches a model over HTTPS only if it trusts the certificate", async (t) => {
  const certificate = newCertificate("model.test");
  const reply = JSON.stringify({ choices: [{ message: { role: "assistant", content: "Heard you." } }] });
  const gateway = createServer(certificate, (request, response) => request.resume().on("end", () => response.end(reply)));
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  t.after(() => gateway.close());
  const files = { "etc/hosts": hosts, "catalog.yaml": `${catalog}model: {url: "https://model.test:${gateway.address().port}/"}\n` };
  const ask = (more) => runIn({ ...files, ...more }, ["ask", "Hello?"], database.url());
  assert.match(await ask({ "etc/ssl/cert.pem": certificate.cert }), /The model ran no query/);
  assert.match(await ask({}), /SSL certificate problem/);
});

test("says that it has no Kerberos", async () => {
  assert.match(await query({}, database.url("127.0.0.1", "gssencmode=require")), /GSSAPI support is not compiled in/);
});

test("every file has its checksum, and every library its licence", () => {
  const checked = output("sha256sum", ["--check", "SHA256SUMS"], { cwd: dist("") }).match(/^.*(?=: OK$)/gm);
  assert.deepEqual([...checked, "SHA256SUMS"].sort(), readdirSync(dist("")).sort());
  const licences = readFileSync(dist("LICENSES.txt"), "utf8");
  const libraries = readFileSync(dist("VERSIONS.txt"), "utf8").match(/^[a-z]\S*(?= +\d)/gm);
  assert.ok(libraries.includes("openssl") && libraries.includes("libc6-dev"));
  assert.deepEqual(libraries.filter((name) => !licences.includes(`======== ${name} ========`)), []);
});
