import { Api } from "./api.js";
import { Chat } from "./chat.js";
import { byId, messageOf } from "./dom.js";
import { beginSignIn, finishSignIn } from "./sign_in.js";
import * as storage from "./storage.js";
import { showViews } from "./views.js";

/** @param {unknown} error */
function showProblem(error) {
  byId("problem").replaceChildren(messageOf(error));
  byId("problem").hidden = false;
}

function offerSignIn() {
  byId("composer").hidden = true;
  byId("signed-out").hidden = false;
  byId("sign-in").focus();
}

async function start() {
  /** @type {import("./sign_in.js").Settings} */
  const settings = await (await fetch("page/settings.json")).json();
  byId("sign-in").addEventListener("click", () => beginSignIn(settings).catch(showProblem));
  const token = settings.issuer ? await finishSignIn(settings).catch(showProblem) : "";
  if (settings.issuer && !token) return offerSignIn();

  if (!settings.issuer) storage.openFor("the local user");
  const api = new Api(token ?? "", offerSignIn);
  const chat = new Chat(api);
  chat.offer(await showViews(api));
}

start().catch(showProblem);
