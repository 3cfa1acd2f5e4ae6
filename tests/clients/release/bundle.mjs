// The bundle, unpacked and launched by the format's own tool and library.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { URL, fileURLToPath } from "node:url";

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

import { catalog, converse, dist, newFolder, output, readJson, startDatabase } from "./stage.mjs";

const mcpb = (...args) => output(fileURLToPath(new URL("../node_modules/.bin/mcpb", import.meta.url)), args);
const folder = newFolder();
mcpb("unpack", dist("mcp-readonly-sql.mcpb"), folder);
const manifest = readJson(join(folder, "manifest.json"));
const database = await startDatabase();
const allViews = ["public.notes", "public.orders"];

function launchWith(settings) {
  const userConfig = { connection_string: database.url(), ...settings };
  return getMcpConfigForManifest({ manifest, userConfig, extensionPath: folder, systemDirs: {}, pathSeparator: "/" });
}

test("has a valid manifest, in which the connection string is secret", () => {
  assert.match(mcpb("validate", join(folder, "manifest.json")), /validation passes/);
  assert.equal(manifest.user_config.connection_string.sensitive, true);
});

test("serves what the role can read when no catalog is chosen", async () => {
  assert.deepEqual(await converse(await launchWith({})), allViews);
  assert.deepEqual(await converse(await launchWith({ catalog: "${user_config.catalog}" })), allViews);
});

test("serves the catalog that is chosen", async () => {
  const file = join(newFolder(), "my catalog.yaml");
  writeFileSync(file, catalog);
  assert.deepEqual(await converse(await launchWith({ catalog: file })), ["public.orders"]);
});

test("ends, with the reason, when the chosen catalog is gone", { timeout: 20_000 }, async (t) => {
  const { command, args, env } = await launchWith({ catalog: join(folder, "gone.yaml") });
  const child = spawn(command, args, { env: { PATH: process.env.PATH, ...env }, signal: t.signal });
  child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" })}\n`); // A host speaks first.
  const [log, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  assert.equal(status, 2);
  assert.match(log, /gone\.yaml/);
});

test("runs when the host has dropped the program's mode", async () => {
  chmodSync(join(folder, "linux-x64/mcp-readonly-sql"), 0o600);
  assert.deepEqual(await converse(await launchWith({})), allViews);
});
