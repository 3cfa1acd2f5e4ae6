import { chartOf } from "./chart.js";
import { downloadCsv } from "./csv.js";
import { element } from "./dom.js";
import { gridOf } from "./grid.js";

/** @typedef {import("./api.js").Answer} Answer */

/** @param {import("./grid.js").Grid} grid */
function tableOf({ columns, rows }) {
  const alignment = columns.map(({ isNumber }) => (isNumber ? "number" : ""));
  const head = columns.map(({ name }, i) => element("th", { className: alignment[i] }, name));
  const body = element("tbody", {});
  for (const row of rows) {
    const cells = row.map((text, i) =>
      element("td", { className: `${alignment[i]} ${text === null ? "null" : ""}`, dir: "auto" }, text ?? "NULL"),
    );
    body.append(element("tr", {}, ...cells));
  }
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...head)), body);
  // It takes the focus so that a keyboard can scroll it.
  return element("div", { className: "rows", tabIndex: 0, role: "region", ariaLabel: "Rows" }, table);
}

/** @param {Answer} answer */
function rowsOf(answer) {
  if (!answer.rows) return [];
  const grid = gridOf(answer);
  const count = `${grid.rows.length} ${grid.rows.length === 1 ? "row" : "rows"}`;
  // The file leaves the page without its warning, so its name carries it.
  const fileName = answer.truncated ? `answer-first-${grid.rows.length}-rows.csv` : "answer.csv";
  return [
    ...chartOf(grid),
    tableOf(grid),
    element(
      "div",
      { className: "beneath-rows" },
      element("span", { className: "quiet" }, answer.truncated ? `The first ${count}` : count),
      element("button", { onclick: () => downloadCsv(grid, fileName) }, "Download CSV"),
    ),
  ];
}

/** @param {Answer} answer */
function sqlOf(answer) {
  if (!answer.sql) return [];
  const call = answer.query ? `\n-- ${answer.query} ${JSON.stringify(answer.arguments)}` : "";
  const sql = element("pre", {}, answer.sql.trim() + call);
  return [element("details", { open: true }, element("summary", {}, "SQL"), sql)];
}

/** @param {string} text */
export function problemOf(text) {
  return element("p", { className: "problem", role: "alert" }, text);
}

/**
 * @param {Answer} answer
 * @returns {HTMLElement[]}
 */
export function renderAnswer(answer) {
  const explanation = answer.explanation ?? answer.message ?? "";
  if (answer.error && !answer.declined) {
    return [problemOf([explanation, answer.hint, `(${answer.error})`].filter(Boolean).join(" ")), ...sqlOf(answer)];
  }
  const warnings = (answer.warnings ?? []).map(({ code, message }) =>
    element("p", { className: "warning", role: "note" }, element("strong", {}, code), ` ${message}`),
  );
  return [
    element("p", { className: "explanation", dir: "auto" }, explanation),
    ...(answer.declined ? [element("p", { className: "quiet" }, "Not answered. Nothing was changed.")] : []),
    ...warnings,
    ...rowsOf(answer),
    ...sqlOf(answer),
  ];
}
