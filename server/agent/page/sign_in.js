// OAuth's authorization code flow with PKCE, as a public client, and OpenID Connect's sign-out.
import { leaveFor, replyOnReturn } from "./trip.js";

/**
 * @typedef {{issuer: string, client_id: string, resource: string, audience: string, scope: string,
 *            own_tokens: boolean}} Settings
 * @typedef {{issuer: string, authorization_endpoint: string, token_endpoint: string, end_session_endpoint?: string,
 *            scopes_supported?: string[]}} Metadata
 * @typedef {{token: string, name?: string, signOutUrl?: URL}} Grant
 */

const redirectUri = location.origin + location.pathname;
export const issuerTimeoutMs = 8000;
const whomToAsk = "Try again, and tell your administrator if it goes on.";

/** @param {string} issuer */
export const noAnswerFrom = (issuer) => `The sign-in service at ${new URL(issuer).host} does not answer. ${whomToAsk}`;

/** @param {Uint8Array} bytes */
function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const randomText = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

/** @param {unknown} text */
const isWebAddress = (text) => typeof text === "string" && /^https?:\/\//.test(text);

/**
 * @param {Record<string, string | undefined>} fields Those that are empty are left out.
 * @param {URLSearchParams} parameters
 */
function filled(fields, parameters = new URLSearchParams()) {
  for (const [name, value] of Object.entries(fields)) if (value) parameters.set(name, value);
  return parameters;
}

/**
 * @param {string} endpoint
 * @param {Record<string, string | undefined>} fields
 */
function urlOf(endpoint, fields) {
  const url = new URL(endpoint);
  filled(fields, url.searchParams);
  return url;
}

/**
 * @param {string} issuer
 * @returns {Promise<Metadata>}
 */
async function discover(issuer) {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  const signal = AbortSignal.timeout(issuerTimeoutMs);
  for (const place of [`${path}/.well-known/openid-configuration`, `/.well-known/oauth-authorization-server${path}`]) {
    const metadata = await fetch(origin + place, { signal }).then((response) => response.json()).catch(() => null);
    if (metadata?.issuer === issuer && isWebAddress(metadata.authorization_endpoint)) return metadata;
  }
  throw new Error(noAnswerFrom(issuer));
}

/** @param {string} cause In the issuer's words. */
function refusedBecause(cause) {
  return new Error(`The sign-in service did not let you in. Try another account, or ask your administrator.\nIt said: ${cause}`);
}

/** It is only shown, so it needs no check. @param {string} idToken */
function nameIn(idToken) {
  try {
    const bytes = atob(idToken.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    const claims = JSON.parse(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))));
    return [claims.preferred_username, claims.email, claims.name, claims["cognito:username"]].find(Boolean)?.toString();
  } catch {
    return undefined;
  }
}

/**
 * Leaves the page for the issuer's.
 * @param {Settings} settings
 * @param {"login" | "none" | ""} prompt To show a login form always, never, or if the issuer has no session.
 */
export async function beginSignIn({ issuer, client_id, resource, audience, scope }, prompt) {
  if (!client_id) throw new Error("Signing in is not set up yet. Ask your administrator to set http.client_id in the catalog.");
  if (!isSecureContext) throw new Error("This page can sign in only over HTTPS. Ask your administrator for its https:// address.");
  const pending = { state: randomText(), verifier: randomText(), prompt };
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pending.verifier));
  const { authorization_endpoint, scopes_supported } = await discover(issuer);
  // These bring an ID token, which has the account's name, and which Okta needs to sign out.
  const identity = scopes_supported?.includes("openid") ? ["openid", "profile"].filter((one) => scopes_supported.includes(one)) : [];
  const url = urlOf(authorization_endpoint, {
    response_type: "code",
    client_id,
    redirect_uri: redirectUri,
    scope: [...identity, scope].join(" "),
    resource,
    audience,
    prompt,
    state: pending.state,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: "S256",
  });
  leaveFor(url, pending, prompt !== "none");
}

/**
 * @param {Settings} settings
 * @returns {Promise<Grant | null>} Null unless the issuer has just sent the browser back here, with a code.
 */
export async function finishSignIn({ issuer, client_id, resource }) {
  const { reply, pending } = await replyOnReturn();
  if (!reply) return null;
  if (!pending || reply.get("state") !== pending.state || (reply.get("iss") ?? issuer) !== issuer) {
    throw new Error("That sign-in was not started on this page. Sign in again.");
  }
  if (reply.has("error")) {
    if (pending.prompt === "none") return null;
    throw refusedBecause(reply.get("error_description") || reply.get("error") || "nothing");
  }

  const { token_endpoint, end_session_endpoint } = await discover(issuer);
  const body = filled({
    grant_type: "authorization_code",
    code: reply.get("code") ?? "",
    code_verifier: pending.verifier,
    redirect_uri: redirectUri,
    client_id,
    resource,
  });
  const response = await fetch(token_endpoint, { method: "POST", body, signal: AbortSignal.timeout(issuerTimeoutMs) }).catch(() => {
    throw new Error(noAnswerFrom(issuer));
  });
  const { access_token, id_token, error, error_description } = (await response.json().catch(() => null)) ?? {};
  if (error && response.status < 500) throw refusedBecause(error_description || error);
  if (!access_token) throw new Error(`The sign-in service failed, with status ${response.status}. ${whomToAsk}`);

  // Cognito reads logout_uri in place of the standard's parameter.
  const signOut = { client_id, id_token_hint: id_token, post_logout_redirect_uri: redirectUri, logout_uri: redirectUri };
  return {
    token: access_token,
    name: nameIn(id_token),
    signOutUrl: end_session_endpoint && isWebAddress(end_session_endpoint) ? urlOf(end_session_endpoint, signOut) : undefined,
  };
}
