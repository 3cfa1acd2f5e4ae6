// Signing in over HTTPS behind the manual's nginx.conf, and with a back-forward cache. The browser can look up
// no name, so nothing leaves loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { URL } from "node:url";

import { chromium } from "playwright-core";

import { startGateway } from "./gateway.mjs";
import { eventually, freePort } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";
import { askAndDraft, button, conversation, question, reload, script, signIn, signOut, stored } from "./person.mjs";
import { folderWith, pathOfTool } from "./shell.mjs";

async function inChromium(t, options) {
  const browser = await chromium.launch({
    executablePath: pathOfTool("chromium"),
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
    args: ["--no-proxy-server", "--host-resolver-rules=MAP sql.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  t.after(() => browser.close());
  return browser.newContext(options);
}

// With only its ports and its files changed.
async function startNginx(t, port, upstream) {
  let nginx;
  t.after(() => nginx?.kill() && once(nginx, "exit")); // Before its folder goes.
  const folder = await folderWith(t);
  const certificate = ["-subj", "/CN=sql.example", "-keyout", "sql.example.key", "-out", "sql.example.crt"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...certificate], { cwd: folder, stdio: "ignore" });
  const site = (await readFile(new URL("../../docs/operations/nginx.conf", import.meta.url), "utf8"))
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("http://127.0.0.1:8080", upstream)
    .replaceAll(/\/etc\/ssl(\/private)?|\/var\/log\/nginx/g, folder);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${folder}/${use};`).join("");
  await writeFile(join(folder, "nginx.conf"), `daemon off; master_process off; pid ${folder}/pid; events {} http { ${scratch}\n${site} }`);
  nginx = spawn(pathOfTool("nginx"), ["-e", "stderr", "-c", join(folder, "nginx.conf")], { stdio: "inherit" });
  await eventually(async () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => socket.destroy(), () => false);
  });
  return { log: () => readFile(join(folder, "sql.log"), "utf8") };
}

test("over HTTPS behind nginx", async (t) => {
  const port = await freePort();
  const origin = `https://sql.example:${port}`;
  const { server } = await startWithIssuer(t, { origin, more: (await startGateway(t, script)).settings });
  const nginx = await startNginx(t, port, server.url);
  const page = await (await inChromium(t, { ignoreHTTPSErrors: true })).newPage();
  await page.goto(origin);
  await signIn(page, "ben");
  assert.equal(await askAndDraft(page, "And the"), "41");
  await reload(page);
  assert.deepEqual(await conversation(page), [[question], "And the"]);
  await signOut(page);
  assert.doesNotMatch(await stored(page), /ben|customer/);
  assert.match(await nginx.log(), /POST \/api\/chat 200/);
  assert.doesNotMatch(await nginx.log(), /code=/);
});

test("a page that the back-forward cache kept shows nothing after a sign-out", async (t) => {
  // Browsers are loath to cache a page that says no-store, but may. This proxy leaves them no reason not to.
  const proxy = createServer((incoming, outgoing) => {
    const passOn = (response) =>
      response.pipe(outgoing.writeHead(response.statusCode, { ...response.headers, "cache-control": "no-cache" }));
    const upstream = request(server.url + incoming.url, { method: incoming.method, headers: incoming.headers }, passOn);
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  t.after(() => proxy.close().closeAllConnections());
  const origin = `http://127.0.0.1:${proxy.address().port}`;
  const { server } = await startWithIssuer(t, { origin, more: (await startGateway(t, script)).settings });

  const context = await inChromium(t);
  await context.addInitScript(`addEventListener("pageshow", ({ persisted }) => {
    if (persisted) localStorage.restored = document.body.checkVisibility() ? "in sight" : "hidden";
  })`);
  const [kept, other] = [await context.newPage(), await context.newPage()];
  await kept.goto(origin);
  await signIn(kept, "ana");
  await askAndDraft(kept, "Of ana");
  await kept.goto(`${origin}/healthz`);

  await context.clearCookies();
  await other.goto(origin);
  await signIn(other, "ana");
  await signOut(other);
  await Promise.all([kept.waitForRequest(/settings\.json/), kept.evaluate("setTimeout(() => history.back())")]);
  await button(kept, "Sign in").waitFor();
  assert.equal(await kept.evaluate("localStorage.restored"), "hidden");
  assert.deepEqual(await conversation(kept), [[], ""]);
  assert.doesNotMatch(await stored(kept), /ana|customer/);
});
