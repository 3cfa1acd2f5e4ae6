// Who gets in over HTTP, as whom, and with which scopes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { select } from "./demo.mjs";
import { demoCatalog, endless, eventually, patientCatalog, startServer, toolResult } from "./http_server.mjs";
import { startSigner } from "./signer.mjs";

const metadataUrl = "https://sql.example/.well-known/oauth-protected-resource/mcp";

test("tokens", async (t) => {
  const signer = await startSigner(t);
  const server = await startServer(t, { catalog: patientCatalog + signer.section, env: { TENANT_ID: "1" } });
  const status = async (token) => (await server.query("SELECT 1", { token })).status;
  const now = Date.now() / 1000;

  await t.test("of each public-key algorithm, and each way to write a claim, are taken", async () => {
    for (const [alg, kid] of [["RS256", "rsa"], ["PS384", "rsa"], ["ES256", "p256"], ["ES512", "p521"], ["EdDSA", "ed"], ["RS256"]]) {
      assert.equal(await status(signer.token({}, { alg, kid })), 200, alg);
    }
    for (const claims of [
      { aud: ["other", "https://sql.example/mcp"] },
      { scope: ["a", "sql:read"] },
      { scope: undefined, scp: "a sql:read" },
      { scope: undefined, scp: ["sql:read"] },
      { nbf: now },
    ]) {
      assert.equal(await status(signer.token(claims)), 200, JSON.stringify(claims));
    }
  });

  await t.test("that are bad get 401, and are audited without the token", async () => {
    const [head, , signature] = signer.token().split(".");
    const bad = {
      garbage: "a.b.c",
      unsigned: signer.token({}, { alg: "none" }),
      "shared secret": signer.token({}, { alg: "HS256" }),
      "weak key": signer.token({}, { kid: "weak" }),
      "another family's key": signer.token({}, { alg: "RS256", kid: "p256" }),
      "critical header": signer.token({}, { crit: ["x"] }),
      "another's signature": [head, signer.token({ tenant_id: "2" }).split(".")[1], signature].join("."),
      expired: signer.token({ exp: now - 1 }),
      "no expiry": signer.token({ exp: undefined }),
      early: signer.token({ nbf: now + 300 }),
      issuer: signer.token({ iss: `${signer.url}/` }),
      audience: signer.token({ aud: ["https://sql.example"] }),
      "no subject": signer.token({ sub: undefined }),
      "bound to a key": signer.token({ cnf: { jkt: "x" } }),
    };
    for (const [name, token] of Object.entries(bad)) {
      const response = await server.query("SELECT 1", { token });
      assert.equal(response.status, 401, name);
      const challenge = `Bearer error="invalid_token", resource_metadata="${metadataUrl}", scope="sql:read"`;
      assert.equal(response.headers.get("www-authenticate"), challenge);
    }
    const denied = () => server.events().filter((event) => event.decision === "POLICY_DENIED");
    await eventually(() => denied().length === Object.keys(bad).length);
    assert.ok(!server.log.join().includes(head));
  });

  await t.test("in the URL are refused and never logged", async () => {
    const token = signer.token({ sub: "leak" });
    assert.equal((await server.post(`/query?access_token=${token}`, { sql: "SELECT 1" }, { token })).status, 400);
    await eventually(() => server.log.some((line) => line.includes("http POST /query bearer=yes status=400")));
    assert.ok(!server.log.join().includes(token.split(".")[1]));
  });

  await t.test("are asked for, with the way to the issuer", async () => {
    const response = await server.modern("tools/list");
    assert.equal(response.status, 401);
    const challenge = `Bearer resource_metadata="${metadataUrl}", scope="sql:read sql:list_views sql:describe_view"`;
    assert.equal(response.headers.get("www-authenticate"), challenge);
    const metadata = await (await fetch(`${server.url}/.well-known/oauth-protected-resource`)).json();
    assert.deepEqual([metadata.resource, metadata.authorization_servers], ["https://sql.example/mcp", [signer.url]]);
  });

  await t.test("with unknown keys cause few fetches", async () => {
    const before = signer.fetches;
    let sent = 0;
    await eventually(async () => {
      assert.equal(await status(signer.token({}, { kid: `new-${sent++}` })), 401);
      return signer.fetches === before + 2;
    });
    assert.ok(sent > 5, `${sent} tokens caused two fetches`);
  });

  await t.test("show and allow only the tools of their scopes", async () => {
    const token = signer.token({ scope: "sql:list_views" });
    const { result } = await (await server.modern("tools/list", {}, { token })).json();
    assert.deepEqual(result.tools.map((tool) => tool.name), ["list_views"]);
    for (const response of [await server.modern("tools/call", select("SELECT 1"), { token }), await server.query("SELECT 1", { token })]) {
      assert.equal(response.status, 403);
      assert.match(response.headers.get("www-authenticate"), /error="insufficient_scope".* scope="sql:read/);
    }
    const listed = await (await server.modern("resources/list", {}, { token: signer.token() })).json();
    assert.deepEqual(listed.result.resources, []);
  });

  await t.test("alone give the tenant", async () => {
    const first = async (tenant_id) => {
      const options = { token: signer.token({ tenant_id }), headers: { "x-tenant-id": "1" } };
      const result = await toolResult(await server.modern("tools/call", select("SELECT min(id) FROM customers"), options));
      return result.error ?? result.rows[0].min;
    };
    assert.deepEqual([await first("1"), await first(2), await first(["2"])], [1, 41, 41]);
    for (const claim of [undefined, "", [], ["1", "2"], [["1"]], 1.5, "1\u00002"]) assert.equal(await first(claim), "TENANT_REQUIRED");
  });

  await t.test("bind a session to its user", async () => {
    const initialize = { jsonrpc: "2.0", id: 0, method: "initialize", params: { protocolVersion: "2025-11-25" } };
    const opened = await server.post("/mcp", initialize, { token: signer.token() });
    const headers = { "mcp-session-id": opened.headers.get("mcp-session-id") };
    const ping = async (claims) =>
      (await server.post("/mcp", { jsonrpc: "2.0", id: 1, method: "ping" }, { token: signer.token(claims), headers })).status;
    assert.deepEqual([await ping({}), await ping({ sub: "ben" }), await ping({ tenant_id: "2" })], [200, 404, 404]);
  });

  await t.test("of one busy actor leave a connection to the others", async () => {
    const controller = new AbortController();
    const options = { token: signer.token({ sub: "greedy" }), signal: controller.signal };
    const calls = Array.from({ length: 40 }, () => server.query(endless, options).catch(() => null));
    assert.equal((await Promise.race(calls)).status, 503);
    await server.comesToUse(3);
    assert.equal(await status(signer.token()), 200);
    controller.abort();
    await server.comesToUse(0);
    const errors = () => server.events().filter(({ actor }) => actor === "greedy").map(({ error }) => error);
    await eventually(() => errors().includes("CANCELLED"));
    assert.ok(!errors().includes("TIMEOUT"));
  });
});

test("the rate limit is each actor's own, and says when to retry", async (t) => {
  const signer = await startSigner(t);
  const catalog = demoCatalog.replace("limits:", "limits:\n  calls_per_minute: 1") + signer.section;
  const server = await startServer(t, { catalog });
  const responses = [];
  for (const sub of ["ana", "ana", "ben"]) responses.push(await server.query("SELECT 1", { token: signer.token({ sub }) }));
  assert.deepEqual(responses.map((response) => response.status), [200, 429, 200]);
  assert.ok(Number(responses[1].headers.get("retry-after")) > 30);
});

test("keys come only over TLS that verifies", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "tls-"));
  t.after(() => rm(folder, { recursive: true }));
  const cases = [["127.0.0.1", true, 200], ["127.0.0.1", false, 503], ["127.0.0.2", true, 503]];
  for (const [address, isTrusted, expected] of cases) {
    const subject = ["-subj", "/CN=issuer", "-addext", `subjectAltName=IP:${address}`];
    const files = ["-keyout", "key.pem", "-out", "cert.pem"];
    execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", ...subject, ...files], { cwd: folder, stdio: "ignore" });
    const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
    const signer = await startSigner(t, { key: await readFile(key), cert: await readFile(cert) });
    const server = await startServer(t, { catalog: demoCatalog + signer.section, env: isTrusted ? { SSL_CERT_FILE: cert } : {} });
    assert.equal((await server.query("SELECT 1", { token: signer.token() })).status, expected);
    assert.equal((await fetch(`${server.url}/readyz`)).status, expected);
  }
});
