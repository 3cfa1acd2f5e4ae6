import { Api, ApiError } from "./api.js";
import { Chat } from "./chat.js";
import { messageOf } from "./dom.js";
import { Entrance, showProblem, showStatus } from "./entrance.js";
import { finishSignIn } from "./sign_in.js";
import * as storage from "./storage.js";
import { followSignOuts, forgetWay, lastWay, rememberWay } from "./tab.js";
import { showViews } from "./views.js";

const firstPauseMs = 500;
const longestPauseMs = 30000;

/**
 * Tries until it works, or fails in a way that time will not fix.
 * @template Result
 * @param {string} waiting What to say from the second failure on.
 * @param {() => Promise<Result>} attempt
 */
async function patiently(waiting, attempt) {
  for (let pause = firstPauseMs; ; pause = Math.min(2 * pause, longestPauseMs)) {
    try {
      const result = await attempt();
      showStatus("");
      return result;
    } catch (error) {
      if (!(error instanceof ApiError && error.mayPass)) throw error;
      if (pause > firstPauseMs) showStatus(`${waiting} The page keeps trying; tell your administrator if it goes on.`);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}

/** @param {Api} api */
const accountAt = (api) => patiently("The server cannot let you in just now.", () => api.account());

/**
 * @param {Api} api
 * @param {import("./api.js").Account} account
 */
async function converse(api, { actor, tenants }) {
  storage.openFor(JSON.stringify([actor, tenants]));
  const chat = new Chat(api);
  try {
    chat.offer(await patiently("The list of views cannot be shown just now.", () => showViews(api)));
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  }
}

/** @param {import("./api.js").Account} account */
function whatIsLacking({ missing_scopes, lacks_tenant }) {
  const remedy = "Ask your administrator for access, or use another account.\nFor the administrator:";
  if (missing_scopes.length > 0) {
    return `This account is not allowed to ask questions here. ${remedy} its token lacks ${missing_scopes.join(", ")}.`;
  }
  return lacks_tenant ? `This account has not been given any data to see. ${remedy} its token has no tenant.` : "";
}

/**
 * @param {Entrance} entrance
 * @param {import("./sign_in.js").Grant} grant
 * @param {import("./tab.js").Way} way
 */
async function enter(entrance, grant, way) {
  const turnAway = (/** @type {string} */ problem) => {
    forgetWay();
    entrance.offer({ problem, label: "pasted" in way ? "Sign in" : "Use another account" });
  };
  const api = new Api(grant.token);
  let account;
  try {
    account = await accountAt(api);
  } catch (error) {
    const cause = error instanceof ApiError ? error.cause : messageOf(error);
    if ("pasted" in way) return turnAway(`${cause} Ask your administrator for a new token.`);
    entrance.showAccount(grant);
    return turnAway(
      `You signed in, but this server does not accept that sign-in. Ask your administrator, or use another account.\nFor the administrator: ${cause}`,
    );
  }
  entrance.showAccount(grant, account);
  const lacking = whatIsLacking(account);
  if (lacking) return turnAway(lacking);
  rememberWay(way);
  api.onExpiry = () => entrance.offerToRenew();
  return converse(api, account);
}

async function start() {
  followSignOuts();
  const withNoToken = new Api("");
  const settings = await patiently("The server does not answer just now.", () => withNoToken.settings());
  if (!settings.issuer && !settings.own_tokens) return converse(withNoToken, await accountAt(withNoToken));

  const entrance = new Entrance(settings);
  showStatus("Signing in…");
  let grant;
  try {
    grant = settings.issuer ? await finishSignIn(settings) : null;
  } catch (error) {
    return entrance.offer({ problem: messageOf(error) });
  }
  if (grant) return enter(entrance, grant, { issuer: true });
  const way = lastWay();
  if (!way) return entrance.offer();
  if ("pasted" in way) return enter(entrance, { token: way.pasted }, way);
  forgetWay(); // Until it has worked again, so that a failure cannot loop.
  return entrance.leaveForIssuer("none");
}

start().catch((error) => showProblem(messageOf(error)));
