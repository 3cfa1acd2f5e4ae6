// The npm packages, installed offline in an empty folder, and the registry's entry, which names them.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import Ajv from "ajv";
import addFormats from "ajv-formats";

import { converse, dist, newFolder, output, readJson, startDatabase, version } from "./stage.mjs";

const tarballs = [dist(`mcp-readonly-sql-${version}.tgz`), dist(`mcp-readonly-sql-linux-x64-${version}.tgz`)];
const database = await startDatabase();
const env = { PATH: process.env.PATH, DATABASE_URL: database.url() };
const allViews = ["public.notes", "public.orders"];

function install(...args) {
  const folder = newFolder();
  output("npm", ["install", "--offline", "--ignore-scripts", "--cache", newFolder(), "--prefix", folder, ...args]);
  return folder;
}
const commandIn = (folder) => join(folder, "node_modules/.bin/mcp-readonly-sql");
const project = install(...tarballs);
const command = commandIn(project);

test("serves the official client, installed in a project or globally", async () => {
  for (const installed of [command, join(install("--global", ...tarballs), "bin/mcp-readonly-sql")]) {
    assert.deepEqual(await converse({ command: installed, args: ["serve", "--auto"], env }), allViews);
  }
});

test("passes on arguments as they are, and the exit status", () => {
  const text = `$HOME "é" \\ *`;
  assert.deepEqual(JSON.parse(output(command, ["query", "--auto", "--json", `SELECT '${text}' AS t`], { env })).rows, [{ t: text }]);
  assert.equal(spawnSync(command, ["no-such-command"]).status, 2);
});

test("passes on SIGTERM", async () => {
  const child = spawn(command, ["serve", "--auto"], { env });
  child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" })}\n`);
  await once(child.stdout, "data");
  child.kill();
  assert.deepEqual(await once(child, "exit"), [0, null]);
});

test("names the platform's package when it is missing", () => {
  const { status, stderr } = spawnSync(commandIn(install(tarballs[0])), ["--version"], { encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /the package mcp-readonly-sql-linux-x64 is not installed/);
});

test("warns of a configuration that points into npx's cache", () => {
  const config = ["config", "cursor", "--auto"];
  const npx = ["--offline", "--yes", "--cache", newFolder(), ...tarballs.flatMap((file) => ["--package", file]), "mcp-readonly-sql"];
  const options = { env, cwd: newFolder(), encoding: "utf8" };
  assert.match(spawnSync("npx", [...npx, ...config], options).stderr, /in npx's cache/);
  assert.doesNotMatch(spawnSync(command, config, options).stderr, /npx/);
});

test("server.json launches the package", async () => {
  const entry = readJson(dist("server.json"));
  const [{ identifier, version: named, packageArguments, environmentVariables }] = entry.packages;
  const installed = readJson(join(project, "node_modules", identifier, "package.json"));
  assert.deepEqual([installed.mcpName, installed.version], [entry.name, named]);
  assert.deepEqual(environmentVariables.filter(({ isRequired }) => isRequired).map(({ name }) => name), ["DATABASE_URL"]);
  const args = ["--offline", "--no", "--", identifier, ...packageArguments.map(({ value }) => value)];
  assert.deepEqual(await converse({ command: "npx", args, cwd: project, env }), allViews);
});

const schemaFile = process.env.SERVER_SCHEMA;
test("server.json fits its schema", { skip: !schemaFile && "SERVER_SCHEMA names no copy of the schema" }, () => {
  const [schema, entry] = [readJson(schemaFile), readJson(dist("server.json"))];
  const ajv = addFormats(new Ajv({ strict: false }));
  assert.equal(entry.$schema, schema.$id);
  assert.ok(ajv.validate(schema, entry), ajv.errorsText());
});
