// A result in the one form that the table, the chart and the CSV share.
import { numberFormat, plainFormat, timeFormat } from "./format.js";

/**
 * @typedef {{name: string, kind: "number" | "time" | "text", isIdentifier: boolean,
 *            show: import("./format.js").Format}} GridColumn
 * @typedef {(string | null)[]} Row Each value exactly as the server sent it.
 * @typedef {{columns: GridColumn[], rows: Row[]}} Grid
 */

const numberType = /^(smallint|integer|bigint|real|double precision|numeric(\(.*\))?)$/;
const timeType = /^(date|timestamp[^[]*)$/;
const identifierName = /(^|_)(id|code|zip|number|no)(_\d+)?$/i;

/** @param {unknown} value */
function textOf(value) {
  return value === null || typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {import("./api.js").Column} column
 * @param {string[]} values
 * @param {string} sql
 * @returns {GridColumn}
 */
function columnOf({ name, type }, values, sql) {
  const isIdentifier = identifierName.test(name);
  if (timeType.test(type)) return { name, kind: "time", isIdentifier, show: timeFormat(values, name, sql) };
  if (!numberType.test(type)) return { name, kind: "text", isIdentifier, show: plainFormat };
  return { name, kind: "number", isIdentifier, show: isIdentifier ? plainFormat : numberFormat(values) };
}

/**
 * @param {import("./query.js").Query} query
 * @returns {Grid}
 */
export function gridOf({ columns = [], rows = [], sql = "" }) {
  const texts = rows.map((row) => columns.map(({ name }, i) => textOf(Array.isArray(row) ? row[i] : row[name])));
  return {
    columns: columns.map((column, i) => columnOf(column, texts.flatMap((row) => row[i] ?? []), sql)),
    rows: texts,
  };
}

/**
 * @param {GridColumn} column
 * @param {string | null} value
 */
export const shown = (column, value) => (value === null ? "NULL" : column.show(value));
