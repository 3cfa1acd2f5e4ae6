// Mocks of the large issuers, on loopback. Each refuses what its vendor documents that it refuses, and shapes its tokens
// as the vendor does. All sign "ana" of tenant 2 in at once, with no form.
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { URL } from "node:url";

import { demoCatalog, freePort, startServer } from "./http_server.mjs";
import { startSigner } from "./signer.mjs";

export const entraApi = "6e74172b-be56-4843-9ff4-e66a39bb12e3";
const ours = ["sql:read", "sql:list_views", "sql:describe_view"];

// `http` and `claim` are those of the recipes in docs/http.md. `grant` gives a token's claims, or none for an opaque one.
export const vendors = {
  keycloak: {
    path: "/realms/shop",
    claim: "tenant_id",
    // It takes no notice of `resource`: a mapper on the scopes adds the audience.
    grant: (scopes, _, resource) => ({ aud: [resource, "account"], azp: "chat", scope: scopes.join(" "), tenant_id: "2" }),
  },
  entra: {
    path: "/directory/v2.0",
    http: { audience: entraApi, scope_prefix: "api://sql/", scope_claim: "roles" },
    claim: "extn.tenant",
    prefix: "api://sql/",
    refuses: (query) => query.has("resource") && "AADSTS9010010: the resource parameter does not match the scopes",
    grant: (scopes) => ({ aud: entraApi, azp: "chat", scp: scopes.join(" ").replaceAll("api://sql/", ""), "extn.tenant": ["2"] }),
  },
  auth0: {
    path: "/",
    http: { audience: "https://sql.example/api", scope_claim: "permissions" },
    claim: ["https://sql.example/org", "tenant"],
    grant: (scopes, query) =>
      query.has("audience") && { aud: [query.get("audience")], azp: "chat", permissions: scopes, "https://sql.example/org": { tenant: 2 } },
  },
  okta: {
    path: "/oauth2/default",
    http: { audience: "api://default" },
    claim: "tenant_id",
    grant: (scopes) => ({ aud: "api://default", cid: "chat", scp: scopes, tenant_id: ["2"] }),
    afterSignOut: (query) => query.has("id_token_hint") && query.get("post_logout_redirect_uri"),
  },
  cognito: {
    path: "/eu-west-1_pool",
    hasSeparateDomain: true,
    http: { audience: ["chat", "https://sql.example/mcp"], scope_prefix: "https://sql.example/mcp/" },
    claim: "tenant_id",
    prefix: "https://sql.example/mcp/",
    grant: (scopes) => ({ aud: undefined, client_id: "chat", token_use: "access", scope: scopes.join(" "), tenant_id: "2" }),
    afterSignOut: (query) => query.has("client_id") && query.get("logout_uri"),
  },
};

async function listen(t, serve) {
  const listener = createServer(serve).listen(0, "127.0.0.1");
  await once(listener, "listening");
  t.after(() => listener.close().closeAllConnections());
  return `http://127.0.0.1:${listener.address().port}`;
}

// Starts the mock, and the program as a resource that trusts it, on the database at DATABASE_URL.
export async function startWithVendor(t, vendor, DATABASE_URL) {
  const { path, prefix = "", afterSignOut = (query) => query.get("post_logout_redirect_uri") } = vendor;
  const signer = await startSigner(t);
  const port = await freePort();
  const resource = `http://127.0.0.1:${port}/mcp`;
  const grants = new Map();
  // `faults` has handlers that take the place of endpoints, by their last word. `claims` override those of each token.
  const mock = { signOuts: 0, faults: {}, claims: {} };
  mock.token = (claims) => signer.token({ iss: mock.issuer, scope: undefined, tenant_id: undefined, ...claims, ...mock.claims });

  const endpoints = {
    "openid-configuration": () => ({
      issuer: mock.issuer,
      jwks_uri: `${signer.url}/keys`,
      authorization_endpoint: `${mock.domain}/authorize`,
      token_endpoint: `${mock.domain}/token`,
      end_session_endpoint: `${mock.domain}/logout`,
      scopes_supported: ["openid", "profile"],
    }),
    authorize(query) {
      const known = ["openid", "profile", ...ours.map((scope) => prefix + scope)];
      const refusal = vendor.refuses?.(query) || (query.get("scope").split(" ").some((scope) => !known.includes(scope)) && "unknown scope");
      const code = randomUUID();
      grants.set(code, query);
      const outcome = refusal ? { error: "invalid_request", error_description: refusal } : { code };
      return new URL(`${query.get("redirect_uri")}?${new URLSearchParams({ ...outcome, state: query.get("state") })}`);
    },
    token(form) {
      const query = grants.get(form.get("code"));
      grants.delete(form.get("code"));
      const challenge = createHash("sha256").update(form.get("code_verifier")).digest("base64url");
      if (query?.get("code_challenge") !== challenge || vendor.refuses?.(form)) return null;
      const scopes = query.get("scope").split(" ");
      const claims = vendor.grant(scopes, query, resource);
      const id_token = scopes.includes("openid") ? signer.token({ iss: mock.issuer, aud: "chat", preferred_username: "ana@shop.example" }) : undefined;
      return { token_type: "Bearer", access_token: claims ? mock.token(claims) : randomUUID(), id_token };
    },
    logout(query) {
      if (!afterSignOut(query)) return null;
      mock.signOuts++;
      return new URL(afterSignOut(query));
    },
  };
  const serve = async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, mock.domain);
    const name = pathname.split("/").at(-1);
    response.setHeader("access-control-allow-origin", "*");
    if (mock.faults[name]) return mock.faults[name](response);
    const reply = endpoints[name]?.(request.method === "POST" ? new URLSearchParams(await text(request)) : searchParams);
    if (reply instanceof URL) return response.writeHead(302, { location: reply.href }).end();
    response.writeHead(reply ? 200 : 400).end(JSON.stringify(reply ?? { error: "invalid_request" }));
  };
  const origin = await listen(t, serve);
  mock.issuer = origin + path;
  mock.domain = vendor.hasSeparateDomain ? await listen(t, serve) : origin;

  const http = JSON.stringify({ resource, issuer: mock.issuer, client_id: "chat", ...vendor.http });
  const catalog = `${demoCatalog.replace(/^tenant:\n( .*\n)*/m, `tenant: {claim: ${JSON.stringify(vendor.claim)}}\n`)}\nhttp: ${http}\n`;
  return { mock, server: await startServer(t, { catalog, port, env: { DATABASE_URL } }) };
}
