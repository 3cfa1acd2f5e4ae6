// Several databases behind one HTTP server.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { startServer } from "./http_server.mjs";

test("one database that answers makes the server ready, and metrics tell the two apart", async (t) => {
  const demo = await startServer(t, { flags: ["--no-auth"] });
  const statsFile = join(demo.folder, "stats.yaml");
  await writeFile(statsFile, "version: 1\nname: stats\nconnection: {url_env: STATS_URL}\nviews: [{name: public.visits}]");
  const server = await startServer(t, {
    catalog: `version: 1\nname: shop\ndatabases: [${JSON.stringify(statsFile)}]\ntenant: {}\nviews: [{name: agent.orders}]`,
    flags: ["--no-auth"],
    env: { DATABASE_URL: await demo.databaseUrl(), STATS_URL: `host=${demo.folder}`, TENANT_ID: "1" },
  });

  assert.equal((await server.query("SELECT count(*) FROM orders")).status, 200);
  const down = await server.post("/query", { sql: "SELECT count(*) FROM visits", database: "stats" });
  assert.equal((await down.json()).error, "DATABASE_UNAVAILABLE");
  assert.equal((await fetch(`${server.url}/readyz`)).status, 200);

  const metrics = await server.metrics();
  assert.match(metrics, /^\w+\{(?=.*database="stats").*DATABASE_UNAVAILABLE.*\} 1$/m);
  assert.doesNotMatch(metrics, /^\w+\{(?=.*database="shop").*DATABASE_UNAVAILABLE/m);
});
