// A result in the one form that the table, the chart and the CSV share.

/** @typedef {{columns: {name: string, isNumber: boolean}[], rows: (string | null)[][]}} Grid */

const numberType = /^(smallint|integer|bigint|real|double precision|numeric(\(.*\))?)$/;

/** @param {unknown} value */
function textOf(value) {
  return value === null || typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {import("./api.js").Answer} answer
 * @returns {Grid}
 */
export function gridOf({ columns = [], rows = [] }) {
  return {
    columns: columns.map(({ name, type }) => ({ name, isNumber: numberType.test(type) })),
    rows: rows.map((row) => columns.map(({ name }, i) => textOf(Array.isArray(row) ? row[i] : row[name]))),
  };
}
