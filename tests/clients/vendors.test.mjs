// The tokens of Keycloak, Entra, Auth0, Okta, Cognito and Supabase, from mocks of their rules.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { URL } from "node:url";

import { eventually, startServer } from "./http_server.mjs";
import { entraApi, startWithVendor, vendors } from "./vendors.mjs";

// Asks for what the server tells its clients to ask for.
async function tokenFrom(mock, server) {
  const { scopes_supported } = await (await fetch(`${server.url}/.well-known/oauth-protected-resource`)).json();
  const { resource, audience } = await (await fetch(`${server.url}/page/settings.json`)).json();
  const named = { ...(resource && { resource }), ...(audience && { audience }) };
  const code_challenge = createHash("sha256").update("verifier").digest("base64url");
  const query = new URLSearchParams({ redirect_uri: server.url, scope: scopes_supported.join(" "), code_challenge, ...named });
  const reply = new URL((await fetch(`${mock.domain}/authorize?${query}`, { redirect: "manual" })).headers.get("location")).searchParams;
  assert.equal(reply.get("error_description"), null);
  const body = new URLSearchParams({ code: reply.get("code"), code_verifier: "verifier", ...named });
  return (await (await fetch(`${mock.domain}/token`, { method: "POST", body })).json()).access_token;
}

// The lowest id that the token can see, which is 41 for tenant 2; or why it sees none.
async function outcome(server, token) {
  const result = await (await server.query("SELECT min(id) FROM customers", { token })).json();
  return result.rows?.[0].min ?? (result.error === "PERMISSION_DENIED" ? result.message : result.error);
}

test("issuers", async (t) => {
  const database = await (await startServer(t, { flags: ["--no-auth"] })).databaseUrl();
  const elsewhere = "The token is for another audience.";
  const noAudience = "The token has no audience, and no client_id that http.audience names.";
  const noScope = "The token lacks the scope sql:read.";
  const cognito = { aud: undefined, client_id: "chat", token_use: "access", scope: "https://sql.example/mcp/sql:read", tenant_id: "2" };
  const others = {
    keycloak: [[{ aud: "account", scope: "sql:read" }, elsewhere], [{ aud: undefined, client_id: "chat" }, noAudience]],
    entra: [
      [{ aud: entraApi, roles: ["sql:read"], "extn.tenant": ["2"] }, 41],
      [{ aud: entraApi, scp: "sql:read", "extn.tenant": ["2", "1"] }, "TENANT_REQUIRED"],
      [{ aud: "00000003-0000-0000-c000-000000000000", client_id: entraApi, scp: "sql:read" }, elsewhere],
    ],
    auth0: [[{ aud: "https://sql.example/api", permissions: ["sql:read"], "https://sql.example/org": "2", tenant: "2" }, "TENANT_REQUIRED"]],
    okta: [[{ aud: "api://default", permissions: ["sql:read"], roles: ["sql:read"] }, noScope]],
    cognito: [
      [{ ...cognito, client_id: "another application" }, noAudience],
      [{ ...cognito, client_id: undefined }, noAudience],
      [{ ...cognito, aud: "https://other.example" }, elsewhere],
      [{ ...cognito, aud: [] }, elsewhere],
      [{ ...cognito, scope: "other/sql:read" }, noScope],
      [{ ...cognito, aud: "chat", token_use: "id" }, "The token is an ID token, not an access token."],
    ],
  };

  for (const [name, vendor] of Object.entries(vendors)) {
    await t.test(name, async (t) => {
      const { mock, server } = await startWithVendor(t, vendor, database);
      assert.equal(await outcome(server, await tokenFrom(mock, server)), 41);
      await eventually(() => server.events().some(({ actor, client, tenant }) => actor === "ana" && client === "chat" && tenant === "2"));
      const challenge = (await server.query("SELECT 1")).headers.get("www-authenticate");
      assert.ok(challenge.endsWith(`scope="${vendor.prefix ?? ""}sql:read"`), challenge);
      const policy = (await fetch(server.url)).headers.get("content-security-policy");
      assert.deepEqual(/connect-src 'self' (.*?);/.exec(policy)[1].split(" "), [...new Set([new URL(mock.issuer).origin, mock.domain])]);

      for (const [claims, expected] of others[name]) {
        assert.equal(await outcome(server, mock.token(claims)), expected, JSON.stringify(claims));
        if (!/^The token/.test(expected)) continue;
        await eventually(() => server.events().some(({ reason }) => reason === expected));
        await eventually(() => server.log.some((line) => line.endsWith(`refused a request to /query: ${expected}`)));
      }
    });
  }

  await t.test("supabase, whose scopes and tenant are in app_metadata", async (t) => {
    const http = { audience: "authenticated", scope_claim: ["app_metadata", "scopes"] };
    const { mock, server } = await startWithVendor(t, { path: "/auth/v1", http, claim: ["app_metadata", "tenant_id"] }, database);
    const granted = { scopes: ["sql:read"], tenant_id: "2" };
    assert.equal(await outcome(server, mock.token({ aud: "authenticated", app_metadata: granted })), 41);
    assert.equal(await outcome(server, mock.token({ aud: "authenticated", user_metadata: granted })), noScope);
  });
});
