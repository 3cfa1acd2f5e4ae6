import { element } from "./dom.js";

const mostBars = 25;

/**
 * Bars of the last column that holds an amount, if the result is a few labels and numbers.
 * @param {import("./grid.js").Grid} grid
 */
export function chartOf({ columns, rows }) {
  const measure = columns.findLastIndex(({ name, isNumber }) => isNumber && !/(^|_)id(_\d+)?$/i.test(name));
  const labels = columns.flatMap(({ isNumber }, i) => (isNumber ? [] : [i]));
  if (measure < 0 || labels.length < 1 || labels.length > 2 || rows.length < 2 || rows.length > mostBars) return [];
  const values = rows.map((row) => Number(row[measure]));
  const least = Math.min(0, ...values);
  const span = Math.max(0, ...values) - least;
  if (!Number.isFinite(span) || span === 0) return [];

  const bars = rows.flatMap((row, i) => {
    const bar = element("div", { className: "bar" });
    bar.style.marginLeft = `${(100 * (Math.min(values[i], 0) - least)) / span}%`;
    bar.style.width = `${(100 * Math.abs(values[i])) / span}%`;
    return [
      element("span", { dir: "auto" }, labels.map((column) => row[column] ?? "NULL").join(" · ")),
      element("div", {}, bar),
      element("span", { className: "number" }, row[measure] ?? "NULL"),
    ];
  });
  const caption = `${columns[measure].name} by ${labels.map((column) => columns[column].name).join(" and ")}`;
  return [
    element(
      "figure",
      {},
      element("figcaption", {}, caption),
      element("div", { className: "bars", role: "img", ariaLabel: `Bar chart of ${caption}` }, ...bars),
    ),
  ];
}
