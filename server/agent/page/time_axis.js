// Finds the time in a result: a column of dates, or columns such as year and month.
import { clockTime, isYear, monthOf } from "./format.js";
import { shown } from "./grid.js";

/**
 * @typedef {import("./grid.js").Grid} Grid
 * @typedef {import("./grid.js").Row} Row
 * @typedef {{columns: number[], labelOf: (row: Row) => string, positionOf: (row: Row) => number}} TimeAxis
 */

/** Longest first. `days` is the room that each takes on the axis, which is enough for all of its own parts. */
const parts = [
  { name: /(^|_)(year|yr|año|anio)$/i, most: 9999, days: 372, prefix: "" },
  { name: /(^|_)(quarter|trimestre)$/i, most: 4, days: 93, prefix: "Q" },
  { name: /(^|_)(month|mes)$/i, most: 12, days: 31, prefix: "" },
  { name: /(^|_)(week|semana)$/i, most: 53, days: 7, prefix: "W" },
  { name: /(^|_)(day|día|dia)$/i, most: 31, days: 1, prefix: "" },
  { name: /(^|_)(hour|hora)$/i, most: 23, days: 1 / 24, prefix: "" },
];
const [year, , month] = parts;

/**
 * @param {Grid} grid
 * @returns {TimeAxis | null}
 */
function axisOfDates({ columns, rows }) {
  const at = columns.findIndex((_, i) => rows.every((row) => clockTime(row[i] ?? "")));
  if (at < 0) return null;
  return {
    columns: [at],
    labelOf: (row) => shown(columns[at], row[at]),
    positionOf: (row) => Number(clockTime(row[at] ?? "")),
  };
}

/**
 * @param {Grid} grid
 * @returns {TimeAxis | null}
 */
function axisOfParts({ columns, rows }) {
  const found = parts.flatMap((part) => {
    // The last column is a measure, whatever its name.
    const at = columns.slice(0, -1).findIndex(({ name }, i) => {
      const values = rows.map((row) => row[i] ?? "");
      if (part === year && i === 0 && values.every(isYear)) return true;
      const isRate = /(^|_)(per|this|last)_/i.test(name);
      return part.name.test(name) && !isRate && values.every((value) => /^\d+$/.test(value) && Number(value) <= part.most);
    });
    return at < 0 ? [] : [{ part, at }];
  });
  if (found.length === 0) return null;
  const areMonths = found.length === 2 && found[0].part === year && found[1].part === month;
  return {
    columns: found.map(({ at }) => at),
    labelOf: (row) =>
      areMonths
        ? monthOf(new Date(Date.UTC(Number(row[found[0].at]), Number(row[found[1].at]) - 1)))
        : found.map(({ part, at }) => part.prefix + row[at]).join("-"),
    positionOf: (row) => found.reduce((sum, { part, at }) => sum + part.days * Number(row[at]), 0),
  };
}

/** @param {Grid} grid */
export const timeAxisOf = (grid) => axisOfDates(grid) ?? axisOfParts(grid);
