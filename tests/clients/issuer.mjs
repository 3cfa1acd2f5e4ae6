// A real OAuth issuer on loopback. The clients "tenant-1" and "tenant-2" have the secret "secret". The public client
// "chat" signs people in on the library's own pages, with any name and password, as members of tenant 1; "ben" is of
// tenant 2.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

import Provider from "oidc-provider";

import { demoCatalog, freePort, startServer } from "./http_server.mjs";

export const allScopes = "sql:read sql:list_views sql:describe_view sql:act";

function newProvider(issuer, resource) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const machine = (client_id) => ({
    client_id,
    client_secret: "secret",
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
  });
  const redirect_uris = [resource.replace(/mcp$/, "")];
  const page = { client_id: "chat", token_endpoint_auth_method: "none", redirect_uris, post_logout_redirect_uris: redirect_uris };
  return new Provider(issuer, {
    clients: [machine("tenant-1"), machine("tenant-2"), page],
    jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID() }] },
    cookies: { keys: [randomUUID()] },
    ttl: { ClientCredentials: 600 },
    clientBasedCORS: () => true,
    extraTokenClaims: (_, token) => ({ tenant_id: token.clientId === "tenant-2" || token.accountId === "ben" ? "2" : "1" }),
    features: {
      clientCredentials: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({ scope: allScopes, audience, accessTokenFormat: "jwt" }),
      },
    },
  });
}

// Starts the issuer, and the program on the demo as a resource that trusts it. `more` is added to the catalog.
// `origin` is that of a proxy in front.
export async function startWithIssuer(t, { more = "", origin, ...options } = {}) {
  const port = await freePort();
  const resource = `${origin ?? `http://127.0.0.1:${port}`}/mcp`;
  let handle;
  const listener = createServer((request, response) => handle(request, response)).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const url = `http://127.0.0.1:${listener.address().port}`;
  const issuer = {
    url,
    rotateKey: () => (handle = newProvider(url, resource).callback()),
    stop: () => listener.close().closeAllConnections(),
    async token(client_id, scope = allScopes) {
      const form = { grant_type: "client_credentials", client_id, client_secret: "secret", scope, resource };
      const response = await fetch(`${url}/token`, { method: "POST", body: new URLSearchParams(form) });
      return (await response.json()).access_token;
    },
  };
  issuer.rotateKey();
  t.after(issuer.stop);
  const catalog = `${demoCatalog}\nhttp: {resource: "${resource}", issuer: "${url}", client_id: chat}\n${more}`;
  return { issuer, server: await startServer(t, { catalog, port, ...options }) };
}
