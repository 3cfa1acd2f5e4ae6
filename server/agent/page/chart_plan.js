// What to draw of a result, if anything. It never adds rows up: each point is one row.
import { shown } from "./grid.js";
import { timeAxisOf } from "./time_axis.js";

/**
 * @typedef {import("./grid.js").Grid} Grid
 * @typedef {import("./grid.js").Row} Row
 * @typedef {{label: string, position: number}} Place On the axis.
 * @typedef {{name: string, rows: (Row | undefined)[]}} Series With a row for each place, where it has one.
 * @typedef {{unit: string, places: Place[], series: Series[]}} Panel
 * @typedef {{kind: "line" | "bar", by: string[], measures: number[], panels: Panel[]}} Plan
 */

const mostSeries = 8;
const mostPanels = 6;
const mostBars = 60;

const unitName = /(^|_)(currency|unit|uom|moneda|divisa)(_code)?$/i;
const currencies = new Set(Intl.supportedValuesOf("currency"));

/**
 * @param {Row[]} rows
 * @param {number[]} columns
 * @returns {Row[][]} The rows that agree in those columns, in order of appearance.
 */
function grouped(rows, columns) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map();
  for (const row of rows) {
    const key = JSON.stringify(columns.map((i) => row[i]));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(row);
  }
  return [...groups.values()];
}

/**
 * @param {Grid} grid
 * @param {number[]} timeColumns
 */
function rolesOf({ columns, rows }, timeColumns) {
  const others = [...columns.keys()].filter((i) => !timeColumns.includes(i));
  const units = others.filter(
    (i) => columns[i].kind === "text" && (unitName.test(columns[i].name) || rows.every((row) => currencies.has(row[i] ?? ""))),
  );
  const measures = others.filter((i) => columns[i].kind === "number" && !columns[i].isIdentifier);
  const varying = others.filter((i) => !units.includes(i) && !measures.includes(i) && grouped(rows, [i]).length > 1);
  const names = varying.filter((i) => !columns[i].isIdentifier);
  // An identifier is a label only where the names do not tell the rows apart.
  const areNamed = names.length > 0 && grouped(rows, [...timeColumns, ...units, ...names]).length === rows.length;
  const labels = areNamed ? names : varying;
  // As in `rating, count(*)`.
  if (labels.length + timeColumns.length + units.length === 0 && measures.length > 1) labels.push(...measures.splice(0, 1));
  return { units, measures, labels };
}

/**
 * @param {Grid} grid
 * @param {ReturnType<typeof rolesOf>} roles
 * @param {import("./time_axis.js").TimeAxis | null} time
 * @returns {Plan | null}
 */
function planAlong({ columns, rows }, { units, measures, labels }, time) {
  const tellApart = (/** @type {number[]} */ some) => grouped(rows, [...units, ...some]).length === rows.length;
  const by = [...(time?.columns ?? []), ...labels];
  if (measures.length === 0 || !tellApart(by) || labels.length > (time ? 1 : 3)) return null;

  // Of two labels, the second names the series, unless the first alone tells the rows apart.
  const seriesCandidate = time ? labels : labels.length === 2 && !tellApart([labels[0]]) ? [labels[1]] : [];
  const seriesColumns = grouped(rows, seriesCandidate).length <= mostSeries ? seriesCandidate : [];
  const axisColumns = by.filter((i) => !seriesColumns.includes(i));
  if (time && axisColumns.length > time.columns.length) return null;

  /** @type {(row: Row, some: number[]) => string} */
  const labelOf = (row, some) => some.map((i) => shown(columns[i], row[i])).join(" · ");
  const seriesRows = grouped(rows, seriesColumns).map((members) => new Set(members));
  if (time && seriesRows.length === rows.length) return null; // A list of things, each with a date.
  const panels = grouped(rows, units).map((members) => {
    const stacks = grouped(members, axisColumns);
    if (time) stacks.sort(([a], [b]) => time.positionOf(a) - time.positionOf(b));
    return {
      unit: labelOf(members[0], units),
      places: stacks.map(([row], i) => ({
        label: time?.labelOf(row) ?? labelOf(row, axisColumns),
        position: time?.positionOf(row) ?? i,
      })),
      series: seriesRows.map((own) => ({
        name: labelOf([...own][0], seriesColumns),
        rows: stacks.map((stack) => stack.find((row) => own.has(row))),
      })),
    };
  });
  const places = Math.max(...panels.map((panel) => panel.places.length));
  if (places < 2 || panels.length > mostPanels || (!time && places * seriesRows.length > mostBars)) return null;
  return { kind: time ? "line" : "bar", by: by.map((i) => columns[i].name), measures, panels };
}

/**
 * A line over time, or else bars. Each unit has a panel, and so a scale, of its own.
 * @param {Grid} grid
 */
export function planChart(grid) {
  if (grid.rows.length < 2) return null;
  const time = timeAxisOf(grid);
  const timeColumns = time?.columns ?? [];
  const roles = rolesOf(grid, timeColumns);
  const hasPeriods = grouped(grid.rows, timeColumns).length > 1;
  const line = hasPeriods ? planAlong(grid, roles, time) : null;
  return line ?? planAlong(grid, { ...roles, labels: [...roles.labels, ...(hasPeriods ? timeColumns : [])] }, null);
}

/** @param {string} text */
const stemsOf = (text) => (text.toLowerCase().match(/\p{L}{3,}/gu) ?? []).map((word) => word.replace(/s$/, "").slice(0, 6));

/**
 * The one that the question names best; among equals, the one that orders the rows, or else the first.
 * @param {Grid} grid
 * @param {number[]} measures
 * @param {string} question
 * @param {string} sql
 */
export function askedMeasure({ columns }, measures, question, sql) {
  const asked = stemsOf(question);
  const orderedBy = [...sql.matchAll(/order\s+by\s+(?:\w+\.)?"?([\p{L}\d_]+)/giu)].at(-1)?.[1];
  const scores = measures.map((i) => {
    const stems = stemsOf(columns[i].name).filter((stem) => stem !== "cent");
    const named = stems.filter((stem) => asked.includes(stem)).length / Math.max(stems.length, 1);
    return named + (orderedBy === columns[i].name || orderedBy === `${i + 1}` ? 0.01 : 0);
  });
  return measures[scores.indexOf(Math.max(...scores))];
}
