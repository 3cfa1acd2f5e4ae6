// How this tab signed in, so that a reload can do so again; and the sign-out that all tabs obey.
import * as storage from "./storage.js";

/** @typedef {{pasted: string} | {issuer: true}} Way An issuer's token is never stored: a reload asks for a new one. */

const wayKey = "way-in";
const signOutKey = "last-sign-out"; // In localStorage, the last of any tab; in sessionStorage, the last that this one obeyed.

/** @param {Way} way */
export const rememberWay = (way) => sessionStorage.setItem(wayKey, JSON.stringify(way));

/** @returns {Way | null} */
export const lastWay = () => JSON.parse(sessionStorage.getItem(wayKey) ?? "null");

export const forgetWay = () => sessionStorage.removeItem(wayKey);

/** @returns {boolean} Whether there was a sign-out that this tab had not yet obeyed. */
function obeySignOut() {
  const last = localStorage.getItem(signOutKey);
  if (last === sessionStorage.getItem(signOutKey)) return false;
  storage.clear();
  sessionStorage.clear();
  if (last !== null) sessionStorage.setItem(signOutKey, last);
  return true;
}

export function signOutAllTabs() {
  localStorage.setItem(signOutKey, crypto.getRandomValues(new Uint32Array(2)).join());
  obeySignOut();
}

/** A tab that is elsewhere, closed or frozen obeys when it comes back, before it shows anything. */
export function followSignOuts() {
  const conceal = () => (document.documentElement.hidden = true);
  obeySignOut();
  addEventListener("storage", () => {
    if (!obeySignOut()) return;
    conceal();
    location.reload();
  });
  addEventListener("pagehide", conceal);
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
