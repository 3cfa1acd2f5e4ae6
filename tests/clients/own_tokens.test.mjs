// Tokens without an issuer: the shared one, the tokens file, and the command that keeps it.
import assert from "node:assert/strict";
import { chmod, chown, lstat, mkdir, readFile, readdir, rm, stat, symlink, writeFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { URL } from "node:url";

import { select } from "./demo.mjs";
import { demoCatalog, eventually, startServer } from "./http_server.mjs";
import { folderWith, run } from "./shell.mjs";
import { startSigner } from "./signer.mjs";

// Users have files like this one, so it never changes. Its tokens end in 64 ones and 64 twos.
const firstVersion = await readFile(new URL("../compatibility/tokens_version_1.json", import.meta.url), "utf8");
const frozen = (digit) => `mcpsql_${digit.repeat(64)}`;
const shared = "a.shared.token-of-32-characters!";
const withFile = `${demoCatalog}\nhttp: {tokens_file: tokens.json}\n`;

// The lowest id that the token can see, which tells its tenant; or the status of a refusal.
async function firstId(server, token) {
  const response = await server.query("SELECT min(id) FROM customers", { token });
  return response.ok ? (await response.json()).rows[0].min : response.status;
}

// fetch lets no one choose the Host.
const statusWith = (server, headers) =>
  new Promise((resolve) => {
    const options = { method: "POST", headers: { authorization: `Bearer ${shared}`, ...headers } };
    request(`${server.url}/api/account`, options, (response) => resolve(response.resume().statusCode)).end();
  });

test("a server with its own tokens", async (t) => {
  const catalog = `${demoCatalog}\nhttp: {token_env: MCP_TOKEN, tokens_file: tokens.json}\n`;
  const server = await startServer(t, { catalog, env: { MCP_TOKEN: `${shared}\r`, TENANT_ID: "1" } });
  const file = join(server.folder, "tokens.json");
  const token = (...args) => run(["token", ...args], server.folder);
  const create = async (...args) => (await token("create", "--actor", ...args)).stdout.trim();
  const comesToRecord = (holds) => eventually(() => server.events().some(holds));

  await t.test("takes the shared token exactly, with the environment's tenant and the read scopes", async () => {
    assert.equal(await firstId(server, shared), 1);
    for (const wrong of [shared.slice(0, -1), `${shared}!`, shared.toUpperCase(), ""]) assert.equal(await firstId(server, wrong), 401);
    await comesToRecord(({ actor, tenant }) => actor === "shared-token" && tenant === "1");
  });

  await t.test("sends no client to look for an issuer", async () => {
    const challenge = (await server.query("SELECT 1")).headers.get("www-authenticate");
    assert.equal(challenge, 'Bearer realm="mcp-readonly-sql", scope="sql:read"');
    assert.equal((await fetch(`${server.url}/.well-known/oauth-protected-resource`)).status, 404);
  });

  await t.test("gives each token its actor, tenant and scopes, until it is revoked", async () => {
    const [ana, ben, again] = [await create("ana", "--tenant", "1"), await create("ben", "--tenant", "2"), await create("ben", "--tenant", "2")];
    assert.deepEqual([await firstId(server, ana), await firstId(server, ben), await firstId(server, again)], [1, 41, 41]);
    await comesToRecord(({ actor, tenant }) => actor === "ben" && tenant === "2");

    const lister = await create("lister", "--tenant", "1", "--scope", "sql:list_views");
    const { result } = await (await server.modern("tools/list", {}, { token: lister })).json();
    assert.deepEqual(result.tools.map(({ name }) => name), ["list_views"]);
    assert.equal((await server.modern("tools/call", select("SELECT 1"), { token: lister })).status, 403);
    await comesToRecord(({ actor, reason }) => actor === "lister" && reason === "The token lacks the scope sql:read.");

    assert.match((await token("revoke", "--actor", "ben")).stderr, /Revoked 2 tokens/);
    assert.deepEqual([await firstId(server, ana), await firstId(server, ben), await firstId(server, again)], [1, 401, 401]);
    await comesToRecord(({ reason }) => /not known/.test(reason));
    assert.ok([ana, ben, shared].every((secret) => !server.log.join().includes(secret)));
  });

  await t.test("lends the environment's tenant to no token of the file", async () => {
    const response = await server.query("SELECT min(id) FROM customers", { token: await create("nobody") });
    assert.equal((await response.json()).error, "TENANT_REQUIRED");
  });

  await t.test("opens a file of the first version, however it was saved", async () => {
    for (const text of [firstVersion, `\uFEFF${firstVersion.replaceAll("\n", "\r\n").replaceAll("  ", "\t")}`]) {
      await writeFile(file, text);
      assert.deepEqual([await firstId(server, frozen("1")), await firstId(server, frozen("2"))], [41, 401]);
    }
    await comesToRecord(({ actor }) => actor === "año");
    await comesToRecord(({ reason }) => reason === "The token has expired.");
    assert.equal(await firstId(server, JSON.parse(firstVersion).tokens[0].sha256), 401);
    assert.match((await token("list")).stdout, /año +2 +sql:read .*2126-12-26T19:00:00Z\nold .* \(expired\)\n$/);
  });

  await t.test("refuses all the tokens of a broken file, says why, and overwrites none of it", async () => {
    const broken = [
      ["", /Invalid JSON/],
      [firstVersion.slice(0, -9), /Invalid JSON/],
      [firstVersion.replace('"version": 1', '"version": 2'), /"version" must be the number 1/],
      [firstVersion.replaceAll(/[0-9a-f]{64}/g, JSON.parse(firstVersion).tokens[0].sha256), /token 2: an earlier token/],
      [firstVersion.replace('"tenant": null', '"tennant": "1"'), /token 2: its keys/],
      [firstVersion.replace('"tenant": null', '"tenant": "1\\u00002"'), /token 2: "tenant"/],
      [firstVersion.replace("2026-04-01T09:00:00Z", "never"), /token 2: "expires"/],
      [firstVersion + " ".repeat(4 << 20), /at most 4 MiB/],
    ];
    for (const [text, cause] of broken) {
      await writeFile(file, text);
      assert.deepEqual([await firstId(server, frozen("1")), await firstId(server, shared)], [401, 1]);
      await eventually(() => server.log.some((line) => cause.test(line)));
      const refused = await token("create", "--actor", "ana");
      assert.deepEqual([refused.status, refused.stdout], [2, ""]);
      assert.match(refused.stderr, cause);
      assert.ok((await readFile(file, "utf8")) === text);
    }
    await comesToRecord(({ reason }) => /tokens file is broken/.test(reason));
    await writeFile(file, firstVersion);
    assert.equal(await firstId(server, frozen("1")), 41);
    await chmod(file, 0o666);
    assert.equal(await firstId(server, frozen("1")), 401);
    await rm(file);
    assert.equal(await firstId(server, frozen("1")), 401);
  });

  await t.test("on loopback answers to no other name", async () => {
    assert.deepEqual([await statusWith(server, {}), await statusWith(server, { host: "sql.example" })], [200, 403]);
  });

  await t.test("beside an issuer takes both kinds, and limits each actor apart", async (t) => {
    const signer = await startSigner(t);
    const section = signer.section.replace("{", "{token_env: MCP_TOKEN, tokens_file: tokens.json, ");
    const env = { DATABASE_URL: await server.databaseUrl(), MCP_TOKEN: shared, TENANT_ID: "1" };
    const both = await startServer(t, { catalog: demoCatalog.replace("limits:", "limits:\n  calls_per_minute: 1") + section, env });
    await writeFile(join(both.folder, "tokens.json"), firstVersion);
    const seen = [];
    for (const one of [frozen("1"), frozen("1"), signer.token(), shared, frozen("3")]) seen.push(await firstId(both, one));
    assert.deepEqual(seen, [41, 429, 1, 1, 401]);
  });
});

test("a server does not start on an unfit shared token", async (t) => {
  const folder = await folderWith(t, `${demoCatalog}\nhttp: {token_env: MCP_TOKEN}\n`);
  for (const MCP_TOKEN of ["", "k".repeat(31), `${"k".repeat(32)} k`, `<${"k".repeat(32)}>`]) {
    const { status, stderr } = await run(["serve", "--http", "127.0.0.1:0"], folder, { MCP_TOKEN });
    assert.equal(status, 2);
    assert.match(stderr, /MCP_TOKEN/);
    assert.doesNotMatch(stderr, /kkk/);
  }
});

test("the command token", async (t) => {
  const folder = await folderWith(t, withFile);
  const file = join(folder, "tokens.json");
  const token = (...args) => run(["token", ...args], folder);
  const listed = async () => (await token("list", "--json")).stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));

  await t.test("prints a token alone, and keeps its hash in a private file", async () => {
    const { stdout } = await token("create", "--actor", "ana", "--tenant", "1");
    assert.match(stdout, /^mcpsql_[0-9a-f]{64}\n$/);
    assert.ok(!(await readFile(file, "utf8")).includes(stdout.slice(7, 30)));
    assert.equal((await stat(file)).mode & 0o777, 0o600);
    await token("create", "--actor", "ben", "--days", "2", "--scope", "sql:read", "sql:act");
    const days = ({ created, expires }) => (Date.parse(expires) - Date.parse(created)) / 86_400_000;
    assert.deepEqual((await listed()).map((one) => [one.actor, one.tenant, one.scopes.join(), days(one)]), [
      ["ana", "1", "sql:read,sql:list_views,sql:describe_view", 90],
      ["ben", null, "sql:read,sql:act", 2],
    ]);
  });

  await t.test("loses no token when several run at once", async () => {
    await Promise.all(Array.from({ length: 8 }, (_, n) => token("create", "--actor", `user ${n}`)));
    assert.equal((await listed()).length, 10);
    assert.deepEqual(await readdir(folder), ["catalog.yaml", "tokens.json"]);
  });

  await t.test("changes nothing when it is misused", async (t) => {
    const before = await readFile(file, "utf8");
    for (const args of [["--actor", ""], ["--actor", "a\nb"], ["--actor", "a", "--tenant", ""], ["--actor", "a", "--scope", "read"], ["--actor", "a", "--days", "0"], []]) {
      assert.equal((await token("create", ...args)).status, 2, args.join());
    }
    assert.equal((await token("revoke", "--actor", "Ana")).status, 1);
    assert.equal(await readFile(file, "utf8"), before);
    assert.match((await run(["token", "list"], await folderWith(t, demoCatalog))).stderr, /tokens_file/);
    const noTenants = await folderWith(t, "version: 1\nviews: [{name: public.orders}]\nhttp: {tokens_file: tokens.json}\n");
    assert.match((await run(["token", "create", "--actor", "a", "--tenant", "1"], noTenants)).stderr, /would not confine/);
  });

  await t.test("writes through a link, and as root leaves the file to the service's user", async () => {
    const owner = process.getuid() || 65534;
    const state = join(folder, "state");
    await mkdir(state);
    await chown(state, owner, process.getgid());
    await rm(file);
    await symlink("state/tokens.json", file);
    for (const actor of ["ana", "ben"]) await token("create", "--actor", actor);
    assert.ok((await lstat(file)).isSymbolicLink());
    assert.equal((await stat(file)).uid, owner);
    assert.equal((await listed()).length, 2);
  });
});
