// Signing in over HTTPS behind the manual's nginx.conf, in Firefox, and with a back-forward cache. No browser can look up
// a name, so nothing leaves loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { URL } from "node:url";

import { chromium, firefox } from "playwright-core";

import { startGateway } from "./gateway.mjs";
import { eventually, freePort } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";
import { askAndDraft, button, conversation, isLetIn, question, script, signIn, signOut, stored } from "./person.mjs";
import { folderWith } from "./shell.mjs";

const pathOf = (program) => execFileSync("sh", ["-c", `PATH=$PATH:/usr/sbin; command -v ${program}`], { encoding: "utf8" }).trim();

async function launch(t, type, options, contextOptions) {
  const browser = await type.launch(options);
  t.after(() => browser.close());
  return browser.newContext(contextOptions);
}

const inChromium = {
  executablePath: pathOf("chromium"),
  ignoreDefaultArgs: ["--disable-back-forward-cache"],
  args: ["--no-proxy-server", "--host-resolver-rules=MAP sql.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
};
const inFirefox = {
  channel: "moz-firefox",
  executablePath: pathOf("firefox-esr"),
  firefoxUserPrefs: {
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
  },
};

// With only its ports and its files changed.
async function startNginx(t, port, upstream) {
  const folder = await folderWith(t);
  const certificate = ["-subj", "/CN=sql.example", "-keyout", "sql.example.key", "-out", "sql.example.crt"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...certificate], { cwd: folder, stdio: "ignore" });
  const site = (await readFile(new URL("../../docs/operations/nginx.conf", import.meta.url), "utf8"))
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("http://127.0.0.1:8080", upstream)
    .replaceAll(/\/etc\/ssl(\/private)?|\/var\/log\/nginx/g, folder);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${folder}/${use};`).join("");
  await writeFile(join(folder, "nginx.conf"), `daemon off; master_process off; pid ${folder}/pid; events {} http { ${scratch}\n${site} }`);
  const nginx = spawn(pathOf("nginx"), ["-e", "stderr", "-c", join(folder, "nginx.conf")], { stdio: "inherit" });
  t.after(() => nginx.kill());
  await eventually(async () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => socket.destroy(), () => false);
  });
  return { log: () => readFile(join(folder, "sql.log"), "utf8") };
}

async function visitFromStartToEnd(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  await signIn(page, "ben");
  assert.equal(await askAndDraft(page, "And the"), "41");
  await page.evaluate("history.back()");
  await Promise.all([page.waitForRequest(/prompt=none/), page.evaluate("setTimeout(() => location.reload())")]);
  await isLetIn(page);
  assert.deepEqual(await conversation(page), [[question], "And the"]);
  await signOut(page);
  assert.doesNotMatch(await stored(page), /ben|customer/);
}

test("over HTTPS behind nginx", async (t) => {
  const port = await freePort();
  const origin = `https://sql.example:${port}`;
  const { server } = await startWithIssuer(t, { origin, more: (await startGateway(t, script)).settings });
  const nginx = await startNginx(t, port, server.url);
  await visitFromStartToEnd(await launch(t, chromium, inChromium, { ignoreHTTPSErrors: true }), origin);
  assert.match(await nginx.log(), /POST \/api\/chat 200/);
  assert.doesNotMatch(await nginx.log(), /code=/);
});

test("on loopback", async (t) => {
  const { server } = await startWithIssuer(t, { more: (await startGateway(t, script)).settings });

  await t.test("in Firefox", async (t) => visitFromStartToEnd(await launch(t, firefox, inFirefox), server.url));

  await t.test("a page that the back-forward cache kept shows nothing after a sign-out", async (t) => {
    const context = await launch(t, chromium, inChromium);
    // Browsers are loath to cache a page that says no-store, but may. This leaves them no reason not to.
    await context.route(`${server.url}/{,page/*,api/*}`, async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, headers: { ...response.headers(), "cache-control": "no-cache" } });
    });
    await context.addInitScript(`addEventListener("pageshow", ({ persisted }) => {
      if (persisted) localStorage.restored = document.body.checkVisibility() ? "in sight" : "hidden";
    })`);
    const [kept, other] = [await context.newPage(), await context.newPage()];
    await kept.goto(server.url);
    await signIn(kept, "ana");
    await askAndDraft(kept, "Of ana");
    await kept.goto(`${server.url}/healthz`);

    await context.clearCookies();
    await other.goto(server.url);
    await signIn(other, "ana");
    await signOut(other);
    await Promise.all([kept.waitForRequest(/settings\.json/), kept.evaluate("history.back()")]);
    await button(kept, "Sign in").waitFor();
    assert.equal(await kept.evaluate("localStorage.restored"), "hidden");
    assert.deepEqual(await conversation(kept), [[], ""]);
    assert.doesNotMatch(await stored(kept), /ana|customer/);
  });
});
