// Two replicas on one database. LOAD_SECONDS lengthens the load; if PGBENCH names that program, it runs afterwards.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { demoCatalog, startServer, toolResult } from "./http_server.mjs";
import { startSigner } from "./signer.mjs";

const seconds = Number(process.env.LOAD_SECONDS ?? 3);
const sql = "SELECT min(id) AS first, max(id) AS last FROM agent.customers";
const rowsOf = { 1: [{ first: 1, last: 40 }], 2: [{ first: 41, last: 60 }] };

// fetch would cost the two cores more than the server does.
const agent = new Agent({ keepAlive: true });
const query = (url, token) =>
  new Promise((resolve, reject) => {
    request(`${url}/query`, { method: "POST", agent, headers: { authorization: `Bearer ${token}` } }, (response) => {
      let body = "";
      response.on("data", (chunk) => (body += chunk)).on("end", () => resolve(JSON.parse(body)));
    })
      .on("error", reject)
      .end(JSON.stringify({ sql }));
  });

test("two replicas", async (t) => {
  const signer = await startSigner(t);
  const unlimited = demoCatalog.replace("limits:", "limits:\n  calls_per_minute: 0");
  const options = { catalog: `${unlimited}${signer.section}audit: {file: audit.jsonl}`, flags: ["--allow-actions"], keepsLog: false };
  const env = { ACTIONS_STATE_KEY: "0123456789abcdef0123456789abcdef" };
  const first = await startServer(t, { ...options, env });
  const urls = { DATABASE_URL: await first.databaseUrl(), ACTIONS_DATABASE_URL: await first.databaseUrl("agent_rw") };
  const replicas = [first, await startServer(t, { ...options, env: { ...env, ...urls } })];
  t.after(() => agent.destroy());

  await t.test("serve 64 clients of two tenants with no crossed row and no call unrecorded", async (t) => {
    const times = [];
    let busy = 0;
    const answered = new Set();
    const end = performance.now() + seconds * 1000;
    const client = async (_, number) => {
      const tenant = 1 + (number % 2);
      const token = signer.token({ sub: `user-${number}`, tenant_id: tenant });
      for (let turn = 0, began; (began = performance.now()) < end; turn++) {
        const result = await query(replicas[turn % 2].url, token);
        times.push(performance.now() - began);
        if (result.error === "BUSY") {
          busy++;
          continue;
        }
        assert.deepEqual(result.rows, rowsOf[tenant], JSON.stringify(result));
        answered.add(`replica ${turn % 2}, tenant ${tenant}`);
      }
    };
    await Promise.all(Array.from({ length: 64 }, client));
    assert.equal(answered.size, 4, `Each replica must answer each tenant. Answered: ${[...answered].join("; ")}`);

    let recorded = 0;
    for (const { folder } of replicas) {
      for await (const line of createInterface(createReadStream(join(folder, "audit.jsonl")))) {
        const { actor, tenant } = JSON.parse(line);
        assert.equal(Number(tenant), 1 + (actor.split("-")[1] % 2));
        recorded++;
      }
    }
    assert.equal(recorded, times.length);
    const p99 = times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
    t.diagnostic(`${recorded} calls, ${busy} BUSY, ${Math.round(recorded / seconds)} a second, p99 ${p99.toFixed(1)} ms`);

    if (!process.env.PGBENCH) return;
    const args = ["-n", "-c", "8", "-T", String(seconds), "-f", "-", `${urls.DATABASE_URL} options='-c app.tenant_id=1'`];
    t.diagnostic(spawnSync(process.env.PGBENCH, args, { input: sql }).stdout.toString());
  });

  await t.test("take each other's questions, for the same caller alone", async () => {
    const cancel = async (replica, claims, more) => {
      const params = { name: "cancel_order", arguments: { order_id: 5, reason: "late", idempotency_key: "k" }, ...more };
      const token = signer.token({ scope: "sql:act", ...claims });
      return replica.modern("tools/call", params, { token, capabilities: { elicitation: {} } });
    };
    const { requestState } = (await (await cancel(replicas[0])).json()).result;
    const answer = { requestState, inputResponses: { approval: { action: "accept", content: { approve: true } } } };
    for (const borrower of [{ sub: "ben" }, { tenant_id: "2" }]) {
      assert.equal((await toolResult(await cancel(replicas[1], borrower, answer))).error, "NOT_CONFIRMED");
    }
    assert.equal((await toolResult(await cancel(replicas[1], {}, answer))).result, "CANCELLED");
  });
});
