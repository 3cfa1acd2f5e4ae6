// The chat page with a real issuer and a scripted model.
import assert from "node:assert/strict";
import { test } from "node:test";
import { URL } from "node:url";

import { open } from "./browser.mjs";
import { answers, startGateway } from "./gateway.mjs";
import { eventually } from "./http_server.mjs";
import { startWithIssuer } from "./issuer.mjs";
import { photograph } from "./photograph.mjs";

const pending = "¿Cuántos expedientes están en estado pendiente?";
const script = { [pending]: answers("SELECT count(*) FROM vw_expedientes_resumen WHERE estado = 'pendiente'", "Hay 40.") };

test("the chat page", async (t) => {
  const gateway = await startGateway(t, script);
  const { server } = await startWithIssuer(t, { more: gateway.settings });
  const page = await open(t, server.url);

  await t.test("has a strict policy", async () => {
    const policy = (await fetch(server.url)).headers.get("content-security-policy");
    assert.match(policy, /^default-src 'none'; script-src 'self'; style-src 'self';/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  });

  await t.test("takes no code that it did not ask for", async () => {
    await page.goto(`${server.url}/?code=planted&state=planted`);
    assert.match(await page.getByRole("alert").innerText(), /not started on this page/);
    await photograph(page, "signed-out");
  });

  await t.test("signs in with PKCE, and stores no token", async () => {
    const authorization = page.waitForRequest(/\/auth\?/);
    await page.keyboard.press("Enter");
    assert.equal(new URL((await authorization).url()).searchParams.get("code_challenge_method"), "S256");
    await page.locator("[name=login]").fill("ana");
    await page.locator("[name=password]").fill("any");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByRole("button", { name: pending }).waitFor();
    assert.equal(page.url(), `${server.url}/`);
    assert.doesNotMatch(await page.evaluate("JSON.stringify([localStorage, sessionStorage])"), /eyJ/);
    await photograph(page, "start");
  });

  await t.test("shows a view's columns, and asks an example as the person who signed in", async () => {
    await page.getByText("agent.vw_expedientes_resumen").press("Enter");
    await page.getByText("pendiente, en_revisión, resuelto, archivado").waitFor();
    await page.getByRole("button", { name: pending }).press("Enter");
    assert.equal(await page.getByRole("cell").innerText(), "40");
    assert.equal(await page.locator("figure").count(), 0);
    await eventually(() => server.events().some(({ actor, question }) => actor === "ana" && question === pending));
  });
});
