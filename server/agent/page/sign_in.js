// OAuth's authorization code flow with PKCE, as a public client.

/** @typedef {{issuer: string, client_id: string, resource: string, scope: string}} Settings */

const pendingKey = "sign-in";
const redirectUri = location.origin + location.pathname;

/** @param {Uint8Array} bytes */
function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const randomText = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

/**
 * @param {string} issuer
 * @returns {Promise<{authorization_endpoint: string, token_endpoint: string}>}
 */
async function discover(issuer) {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  for (const place of [`${path}/.well-known/openid-configuration`, `/.well-known/oauth-authorization-server${path}`]) {
    const metadata = await fetch(origin + place).then((response) => response.json()).catch(() => null);
    if (metadata?.issuer === issuer && /^https?:/.test(metadata.authorization_endpoint)) return metadata;
  }
  throw new Error(`The sign-in service at ${issuer} does not answer, or does not allow requests from this page.`);
}

/** Leaves the page for the issuer's. @param {Settings} settings */
export async function beginSignIn({ issuer, client_id, resource, scope }) {
  if (!client_id) throw new Error("This page cannot sign in until an administrator sets http.client_id in the catalog.");
  if (!isSecureContext) throw new Error("This page can sign in only over HTTPS.");
  const pending = { state: randomText(), verifier: randomText() };
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pending.verifier));
  const url = new URL((await discover(issuer)).authorization_endpoint);
  const parameters = {
    response_type: "code",
    client_id,
    redirect_uri: redirectUri,
    scope,
    resource,
    state: pending.state,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  sessionStorage.setItem(pendingKey, JSON.stringify(pending));
  location.assign(url);
}

/**
 * @param {Settings} settings
 * @returns {Promise<string>} The access token, if the issuer has just sent the browser back here; else empty.
 */
export async function finishSignIn({ issuer, client_id, resource }) {
  const reply = new URLSearchParams(location.search);
  if (!reply.has("code") && !reply.has("error")) return "";
  history.replaceState(null, "", redirectUri);
  const pending = JSON.parse(sessionStorage.getItem(pendingKey) ?? "null");
  sessionStorage.removeItem(pendingKey);
  if (!pending || reply.get("state") !== pending.state || (reply.get("iss") ?? issuer) !== issuer) {
    throw new Error("That sign-in was not started on this page. Sign in again.");
  }
  if (reply.has("error")) throw new Error(`Sign-in failed: ${reply.get("error_description") ?? reply.get("error")}`);

  const body = new URLSearchParams({
    grant_type: "authorization_code",
    code: reply.get("code") ?? "",
    code_verifier: pending.verifier,
    redirect_uri: redirectUri,
    client_id,
    resource,
  });
  const granted = await fetch((await discover(issuer)).token_endpoint, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: "the token endpoint does not answer, or does not allow requests from this page" }));
  if (!granted.access_token) throw new Error(`Sign-in failed: ${granted.error_description ?? granted.error}`);
  return granted.access_token;
}
