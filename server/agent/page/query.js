// One query of an answer: its chart, its rows and its SQL.
import { chartOf } from "./chart.js";
import { downloadCsv } from "./csv.js";
import { element } from "./dom.js";
import { gridOf, shown } from "./grid.js";

/**
 * @typedef {{sql?: string, query?: string, arguments?: object, database?: string, error?: string, message?: string,
 *            columns?: import("./api.js").Column[], rows?: (unknown[] | Record<string, unknown>)[], truncated?: boolean,
 *            caveats: string[], replaced?: boolean}} Query
 */

/** @param {import("./grid.js").Grid} grid */
function tableOf({ columns, rows }) {
  const head = columns.map(({ name, kind }) => element("th", { className: kind }, name));
  const body = element("tbody", {});
  for (const row of rows) {
    const cells = row.map((exact, i) => {
      const text = shown(columns[i], exact);
      const className = `${columns[i].kind} ${exact === null ? "null" : ""}`;
      return element("td", { className, dir: "auto", ...(exact && exact !== text && { title: exact }) }, text);
    });
    body.append(element("tr", {}, ...cells));
  }
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...head)), body);
  const className = rows.length === 1 && columns.length === 1 && columns[0].kind !== "text" ? "rows single" : "rows";
  // It takes the focus so that a keyboard can scroll it.
  return element("div", { className, tabIndex: 0, role: "region", ariaLabel: "Rows" }, table);
}

/** @param {Query} query */
export function countOf({ rows = [], truncated }) {
  return `${truncated ? "The first " : ""}${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
}

/**
 * @param {Query} query
 * @param {string} question
 */
function rowsOf(query, question) {
  if (query.error) return [element("p", { className: "quiet" }, query.message ?? "")];
  if (!query.rows) return [element("p", { className: "quiet" }, "The browser had no room to keep these rows.")];
  const grid = gridOf(query);
  // The file leaves the page without its warning, so its name carries it.
  const fileName = query.truncated ? `answer-first-${grid.rows.length}-rows.csv` : "answer.csv";
  return [
    ...chartOf(grid, question, query.sql ?? ""),
    tableOf(grid),
    element(
      "div",
      { className: "beneath-rows" },
      element("span", { className: "quiet" }, countOf(query)),
      element("button", { onclick: () => downloadCsv(grid, fileName) }, "Download CSV"),
    ),
  ];
}

/** The SQL, with the tool and the database that ran it as comments. @param {Query} query */
export function sourceOf({ sql, query, arguments: given, database }) {
  const lines = [sql?.trim(), query && `-- ${query} ${JSON.stringify(given)}`, database && `-- on ${database}`];
  return lines.filter(Boolean).join("\n");
}

/**
 * @param {Query} query
 * @param {string} question
 * @returns {HTMLElement[]}
 */
export function renderQuery(query, question) {
  const source = sourceOf(query);
  const sql = element("details", { open: true }, element("summary", {}, "SQL"), element("pre", {}, source));
  return [...rowsOf(query, question), ...(source ? [sql] : [])];
}
