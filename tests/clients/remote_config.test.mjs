// What `config --url` prints, and what becomes of a flag that a command has no use for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { URL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { clientInfo, select } from "./demo.mjs";
import { demoCatalog, startServer } from "./http_server.mjs";
import { folderWith, run } from "./shell.mjs";

const entryIn = (text) => JSON.parse(text).mcpServers.shop;

// The URL and the Authorization header that each client would use, by its documented rules, given `secret` as MCP_TOKEN.
const readers = {
  "claude-desktop"(text, secret) {
    const { args, env } = entryIn(text);
    const header = args[args.indexOf("--header") + 1].replace("${AUTH_HEADER}", env.AUTH_HEADER.replace("<MCP_TOKEN>", secret));
    return [args[args.indexOf("mcp-remote") + 1], /^Authorization:(.*)/.exec(header)[1]];
  },
  "claude-code"(text, secret) {
    const { type, url, headers } = entryIn(text);
    return [type === "http" && url, headers.Authorization.replace("${MCP_TOKEN}", secret)];
  },
  cursor: (text, secret) => [entryIn(text).url, entryIn(text).headers.Authorization.replace("${env:MCP_TOKEN}", secret)],
  gemini: (text, secret) => [entryIn(text).httpUrl, entryIn(text).headers.Authorization.replace("${MCP_TOKEN}", secret)],
  vscode(text, secret) {
    const { servers, inputs } = JSON.parse(text);
    const { id } = inputs.find(({ password }) => password);
    return [servers.shop.type === "http" && servers.shop.url, servers.shop.headers.Authorization.replace(`\${input:${id}}`, secret)];
  },
  codex: (text, secret) => [/^\[mcp_servers\.shop]\nurl = "(.*)"\nbearer_token_env_var = "MCP_TOKEN"\n$/.exec(text)[1], `Bearer ${secret}`],
};

test("each client's remote configuration reaches the server, and holds no token", async (t) => {
  const MCP_TOKEN = "k".repeat(32);
  const server = await startServer(t, { catalog: `${demoCatalog}\nhttp: {token_env: MCP_TOKEN}\n`, env: { MCP_TOKEN } });
  const empty = await folderWith(t);
  for (const [name, read] of Object.entries(readers)) {
    const { stdout, stderr } = await run(["config", name, "--url", server.url, "--name", "shop"], empty, { MCP_TOKEN });
    assert.ok(!(stdout + stderr).includes(MCP_TOKEN));
    assert.match(stderr, /MCP_TOKEN/);
    const [url, authorization] = read(stdout, MCP_TOKEN);
    const client = new Client(clientInfo);
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization } } }));
    assert.deepEqual((await client.callTool(select("SELECT count(*) AS n FROM orders"))).structuredContent.rows, [{ n: 800 }], name);
    await client.close();
  }
});

test("a catalog decides which token a remote configuration refers to, if any", async (t) => {
  const printed = async (client, http) =>
    (await run(["config", client, "--url", "https://sql.example/mcp"], await folderWith(t, `${demoCatalog}\nhttp: ${http}\n`))).stdout;
  assert.match(await printed("cursor", "{token_env: SHOP_TOKEN}"), /Bearer \$\{env:SHOP_TOKEN}/);
  for (const client of Object.keys(readers)) {
    const text = await printed(client, '{resource: "https://sql.example/mcp", issuer: "https://login.example"}');
    assert.match(text, /"https:\/\/sql\.example\/mcp"/);
    assert.doesNotMatch(text, /bearer|authorization|input/i);
  }
});

test("no remote configuration is printed that misleads", async (t) => {
  const folder = await folderWith(t);
  const config = (...args) => run(["config", "claude-desktop", "--url", ...args], folder);
  const url = "https://sql.example/mcp";
  for (const args of [[""], ["sql.example"], ["https://me:secret@sql.example"], [`${url}?access_token=secret`], [url, "--demo"], [url, "--auto"], [url, "--allow-actions"]]) {
    const { status, stdout, stderr } = await config(...args);
    assert.deepEqual([status, stdout], [2, ""], args.join());
    assert.doesNotMatch(stderr, /secret/);
  }
  const { stdout, stderr } = await config("http://sql.example/mcp");
  assert.match(stdout, /--allow-http/);
  assert.match(stderr, /Use https/);
});

test("a flag that has no effect is named, and changes nothing", async (t) => {
  const folder = await folderWith(t, `${demoCatalog}\nhttp: {tokens_file: tokens.json}\n`);
  const cases = [
    ["config cursor", "--http 127.0.0.1:8080", /--http has no effect.*--url/],
    ["config cursor --demo", "--watch", /--watch has no effect/],
    ["registry", "--http 127.0.0.1:8080 --no-auth --watch", /--watch has no.*\n.*--http has no.*\n.*--no-auth has no/],
    ["token list", "--allow-actions", /--allow-actions has no effect/],
    ["audit --ddl", "--actor ana", /--actor has no effect with --ddl/],
    ["audit --file catalog.yaml", "--catalog catalog.yaml", /--catalog has no effect with --file/],
  ];
  for (const [line, flags, warning] of cases) {
    const [without, flagged] = [await run(line.split(" "), folder), await run(`${line} ${flags}`.split(" "), folder)];
    assert.deepEqual([flagged.status, flagged.stdout], [without.status, without.stdout]);
    assert.match(flagged.stderr, warning);
    assert.doesNotMatch(without.stderr, /no effect/);
  }
  assert.doesNotMatch((await run(["config", "cursor", "--watch", "--allow-actions"], folder)).stderr, /no effect/);
});
