// The conversation as data: what the model is reminded of, and what survives a reload.
import { sourceOf } from "./query.js";
import { load, save } from "./storage.js";

/**
 * @typedef {import("./answer.js").Answer} Answer
 * @typedef {{question: string, answer?: Answer, problem?: string}} Turn With neither, it is running or was stopped.
 */

// The server's limits on a history.
const mostMessages = 100;
const mostBytes = 65536;

/** @param {Answer} answer */
function summaryOf({ words, queries = [] }) {
  const used = queries.filter(({ error, replaced }) => !error && !replaced);
  return [words, ...used.map((query) => `SQL used: ${sourceOf(query)}`)].join("\n");
}

/**
 * @param {Turn[]} turns
 * @returns {{history: import("./api.js").Message[], forgotten: number}} The latest answered turns that fit, each whole.
 */
export function historyOf(turns) {
  const answered = turns.flatMap(({ question, answer }) => (answer ? [[question, summaryOf(answer)]] : []));
  /** @type {import("./api.js").Message[]} */
  const history = [];
  let bytes = 0;
  for (const [question, summary] of answered.toReversed()) {
    bytes += new Blob([question, summary]).size;
    if (bytes > mostBytes || history.length === mostMessages) break;
    history.unshift({ role: "user", content: question }, { role: "assistant", content: summary });
  }
  return { history, forgotten: answered.length - history.length / 2 };
}

/**
 * Without the last query's members, which `queries` has too.
 * @param {Answer} answer
 * @returns {Answer}
 */
export function essentialsOf({ words, declined, error, message, hint, queries }) {
  return { words, declined, error, message, hint, queries };
}

/**
 * When the browser has no room, the oldest turns give up their rows.
 * @param {Turn[]} turns
 * @param {string} draft
 */
export function saveConversation(turns, draft) {
  for (const { answer } of turns) {
    const withRows = answer?.queries?.filter(({ rows }) => rows) ?? [];
    if (withRows.length === 0) continue;
    if (save({ turns, draft })) return;
    for (const query of withRows) query.rows = undefined;
  }
  save({ turns, draft });
}

export function loadConversation() {
  return /** @type {{turns: Turn[], draft: string} | null} */ (load()) ?? { turns: [], draft: "" };
}
