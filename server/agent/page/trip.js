// The way to the issuer and back. Its login pages work only once, so they must not stay behind the Back button.

/** @typedef {Record<string, string>} Pending What the return needs. */

const key = "trip";
const longestHistory = 50; // Browsers then drop old entries, and the length no longer tells how far we went.
const rewindTimeoutMs = 10000; // history.go does not say when it fails. Giving up on a slow one would lose the reply.

/**
 * @param {URL} url
 * @param {Pending} pending
 * @param {boolean} mayShowPages
 */
export function leaveFor(url, pending, mayShowPages) {
  // A new entry is always the last, so that the history's length says where this page is.
  if (mayShowPages) history.pushState(null, "");
  sessionStorage.setItem(key, JSON.stringify({ pending, entries: mayShowPages ? history.length : longestHistory }));
  location.replace(url);
}

/**
 * If the trip left pages in the history, this first goes back to where it began, and it is that page load that gets the
 * reply.
 * @returns {Promise<{reply?: URLSearchParams, pending?: Pending}>} No reply, unless the issuer has sent one.
 */
export async function replyOnReturn() {
  /** @type {{pending?: Pending, entries?: number, query?: string}} */
  const { pending, entries = longestHistory, query } = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const reply = new URLSearchParams(query ?? location.search);
  const hasReply = reply.has("code") || reply.has("error");
  if (query) {
    history.pushState(null, ""); // Drops the issuer's pages, which now lie ahead.
  } else if (hasReply) {
    history.replaceState(null, "", location.pathname);
    if (entries < history.length && history.length < longestHistory) {
      sessionStorage.setItem(key, JSON.stringify({ pending, query: reply.toString() }));
      history.go(entries - history.length - 1);
      await new Promise((resolve) => setTimeout(resolve, rewindTimeoutMs));
    }
  }
  if (!hasReply) return {};
  sessionStorage.removeItem(key);
  return { reply, pending };
}
