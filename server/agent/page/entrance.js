// The card on which one signs in, and the account in the header.
import { byId, messageOf } from "./dom.js";
import { beginSignIn, issuerTimeoutMs, noAnswerFrom } from "./sign_in.js";
import { rememberWay, signOutAllTabs } from "./tab.js";

const pasted = /** @type {HTMLInputElement} */ (byId("token"));

/** @param {string} text Empty to show none. */
export function showStatus(text) {
  byId("status").replaceChildren(text);
  byId("status").hidden = !text;
}

/** @param {string} text Empty to show none. */
export function showProblem(text) {
  showStatus("");
  byId("problem").replaceChildren(text);
  byId("problem").hidden = !text;
}

export class Entrance {
  #settings;
  /** @type {number | undefined} */
  #leaving;

  /** @param {import("./sign_in.js").Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    byId("sign-in").hidden = !this.#hasIssuer;
    byId("paste").hidden = !settings.own_tokens;
    byId("paste").onsubmit = (event) => {
      event.preventDefault();
      this.#usePasted();
    };
  }

  /** The next person at this browser must not pass as the last, so the issuer is told to show its login form. */
  offer({ problem = "", label = "Sign in" } = {}) {
    this.#show("Sign in to ask questions. You will see only the data that your account may read.", label, "login");
    showProblem(problem);
    (this.#hasIssuer ? byId("sign-in") : pasted).focus();
  }

  /** The focus stays where it is, or a space that is typed would press the button. */
  offerToRenew() {
    this.#show("Your sign-in has ended. Sign in again to go on; your conversation and your draft are kept.", "Sign in", "");
  }

  /** @param {"login" | "none" | ""} prompt */
  async leaveForIssuer(prompt) {
    const fail = (/** @type {string} */ problem) => (byId("signed-out").hidden ? this.offer({ problem }) : showProblem(problem));
    clearTimeout(this.#leaving);
    showProblem("");
    showStatus("Signing in…");
    try {
      await beginSignIn(this.#settings, prompt);
      this.#leaving = setTimeout(() => fail(noAnswerFrom(this.#settings.issuer)), issuerTimeoutMs);
    } catch (error) {
      fail(messageOf(error));
    }
  }

  /**
   * @param {import("./sign_in.js").Grant} grant
   * @param {import("./api.js").Account} [account] None if the server does not take the token.
   */
  showAccount({ name, signOutUrl }, account) {
    const tenants = [...new Set(Object.values(account?.tenants ?? {}))];
    byId("account-name").replaceChildren(name ?? account?.actor ?? "");
    byId("tenant").replaceChildren(tenants.length > 0 ? `Tenant ${tenants.join(", ")}` : "");
    byId("account").hidden = false;
    byId("sign-out").onclick = () => {
      signOutAllTabs();
      // The issuer may be slow to take the page's place.
      document.body.classList.add("signed-out");
      byId("turns").replaceChildren();
      this.offer();
      if (signOutUrl) location.replace(signOutUrl);
      else location.reload();
    };
  }

  // Beside tokens of our own, an issuer may be meant for other clients alone.
  get #hasIssuer() {
    const { issuer, client_id, own_tokens } = this.#settings;
    return Boolean(issuer) && (Boolean(client_id) || !own_tokens);
  }

  /**
   * @param {string} invitation
   * @param {string} label
   * @param {"login" | ""} prompt
   */
  #show(invitation, label, prompt) {
    byId("invitation").textContent = invitation;
    byId("sign-in").textContent = label;
    byId("sign-in").onclick = () => this.leaveForIssuer(prompt);
    byId("signed-out").hidden = false;
  }

  #usePasted() {
    const token = pasted.value.trim().replace(/^Bearer\s+/i, "");
    if (!/^[!-~]+$/.test(token)) return showProblem("That is not a token. Paste it alone, just as you were given it.");
    rememberWay({ pasted: token });
    location.reload();
  }
}
