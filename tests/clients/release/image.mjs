// The image, unpacked by umoci and run with the user, folder and command of its own configuration.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { eventually, freePort } from "../http_server.mjs";
import { catalog, converse, dist, newFolder, output, readJson, startDatabase, version } from "./stage.mjs";

const archive = dist("mcp-readonly-sql-oci.tar");
const folder = newFolder();
output("skopeo", ["copy", `oci-archive:${archive}`, "oci:layout:image"], { cwd: folder });
output("umoci", ["unpack", "--image", "layout:image", "unpacked"], { cwd: folder });
const root = join(folder, "unpacked/rootfs");
const { user, cwd, args: [entryPoint, ...defaultArgs] } = readJson(join(folder, "unpacked/config.json")).process;
const inImage = (args) => [`--root=${root}`, `--wd=${cwd}`, `--setuid=${user.uid}`, `--setgid=${user.gid}`, entryPoint, ...args];

const database = await startDatabase();

test("is small, is not root, and has the authorities' certificates", () => {
  assert.ok(Number.parseInt(output("du", ["--summarize", "--bytes", root])) < 30e6);
  assert.ok(user.uid !== 0 && user.gid !== 0);
  assert.equal(statSync(join(root, entryPoint)).uid, 0);
  assert.ok(readFileSync(join(root, "etc/ssl/cert.pem"), "utf8").match(/BEGIN CERTIFICATE/g).length > 100);
});

test("is also an archive in Docker's format", () => {
  const { Tags } = JSON.parse(output("skopeo", ["list-tags", `docker-archive:${archive}`]));
  assert.deepEqual(Tags, [`localhost/mcp-readonly-sql:${version}`]);
  output("skopeo", ["copy", `docker-archive:${archive}`, "dir:copy"], { cwd: folder });
});

test("serves stdio, with a mounted catalog or with none", async () => {
  const viewsWith = (args) => converse({ command: "unshare", args: inImage(args), env: { DATABASE_URL: database.url() } });
  assert.deepEqual(await viewsWith(["serve", "--auto"]), ["public.notes", "public.orders"]);
  writeFileSync(join(root, "config/catalog.yaml"), catalog);
  assert.deepEqual(await viewsWith(defaultArgs), ["public.orders"]);
});

test("serves HTTP with a token, and stops on SIGTERM", async (t) => {
  const [port, token] = [await freePort(), "a.shared.token-of-32-characters!"];
  writeFileSync(join(root, "config/catalog.yaml"), `${catalog}http: {token_env: MCP_TOKEN}\n`);
  const env = { PATH: process.env.PATH, DATABASE_URL: database.url(), MCP_TOKEN: token };
  const child = spawn("unshare", inImage(["serve", "--http", `0.0.0.0:${port}`]), { env, stdio: "ignore" });
  t.after(() => child.kill());
  const url = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(`${url}/readyz`).then(({ ok }) => ok, () => false));

  const body = JSON.stringify({ sql: "SELECT max(id) FROM orders" });
  const query = (headers) => fetch(`${url}/query`, { method: "POST", body, headers });
  assert.equal((await query({})).status, 401);
  assert.deepEqual((await (await query({ authorization: `Bearer ${token}` })).json()).rows, [{ max: 7 }]);
  child.kill();
  assert.deepEqual(await once(child, "exit"), [0, null]);
});
