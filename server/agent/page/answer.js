import { element } from "./dom.js";
import { inPlainWords } from "./failures.js";
import { renderMarkdown } from "./markdown.js";
import { countOf, renderQuery } from "./query.js";

/**
 * @typedef {import("./query.js").Query} Query
 * @typedef {{words?: string, declined?: string, error?: string, message?: string, hint?: string, queries?: Query[]}} Answer
 */

/** @param {string} text */
export function problemOf(text) {
  return element("p", { className: "problem", role: "alert" }, text);
}

/**
 * @param {Query} query
 * @param {string} heading
 */
function warningOf({ caveats }, heading) {
  if (caveats.length === 0) return [];
  const sentences = caveats.map((caveat) => caveat[0].toUpperCase() + caveat.slice(1)).join(" ");
  return [element("p", { className: "warning", role: "note" }, element("strong", {}, heading), ` ${sentences}`)];
}

/** @param {Query} query */
function stateOf(query) {
  if (query.error) return "failed";
  const note = query.replaced ? "replaced" : query.caveats.length > 0 && "has a warning";
  return [query.rows && countOf(query).toLowerCase(), note].filter(Boolean).join(", ");
}

/**
 * The last one with rows is open, and its warning is already above the words.
 * @param {Query[]} queries
 * @param {string} question
 */
function queriesOf(queries, question) {
  if (queries.length === 1 && !queries[0].error) return renderQuery(queries[0], question);
  const main = queries.findLast(({ error }) => !error);
  return queries.map((query, i) => {
    const summary = element("summary", {}, `Query ${i + 1}: `, element("span", { className: "quiet" }, stateOf(query)));
    const details = element("details", { className: "query", open: query === main }, summary);
    const fill = () => details.append(...(query === main ? [] : warningOf(query, "Warning:")), ...renderQuery(query, question));
    if (query === main) fill();
    else details.addEventListener("toggle", fill, { once: true });
    return details;
  });
}

/** @param {Answer} answer */
function wordsOf({ words = "", declined, error, message, hint, queries }) {
  if (error && !declined) {
    if (queries?.at(-1)?.error === error) return [problemOf(inPlainWords(error))];
    const cause = element("p", {}, [`${error}:`, message, hint].filter(Boolean).join(" "));
    const details = element("details", { className: "quiet" }, element("summary", {}, "For your administrator"), cause);
    return [problemOf(inPlainWords(error)), details];
  }
  const explanation = element("div", { className: "explanation", dir: "auto" }, ...renderMarkdown(words));
  const note = declined === "unclear" ? "The model asks this back. It is not from the data." : "Not answered. Nothing was changed.";
  return declined ? [explanation, element("p", { className: "quiet" }, note)] : [explanation];
}

/**
 * @param {Answer} answer
 * @param {string} question
 * @returns {HTMLElement[]}
 */
export function renderAnswer(answer, question) {
  const { queries = [] } = answer;
  const warnings = queries.flatMap((query, i) =>
    query.replaced ? [] : warningOf(query, queries.length > 1 ? `Warning on query ${i + 1}:` : "Warning:"),
  );
  return [...warnings, ...wordsOf(answer), ...queriesOf(queries, question)];
}
