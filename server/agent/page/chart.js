import "./chart.min.js";

import { askedMeasure, planChart } from "./chart_plan.js";
import { element } from "./dom.js";
import { shown } from "./grid.js";

/**
 * @typedef {import("./chart_plan.js").Panel} Panel
 * @typedef {import("./grid.js").Grid} Grid
 * @typedef {{datasetIndex: number, dataIndex: number}} Point
 */

// Each can be seen on the light page and on the dark.
const colours = ["#4a7fe0", "#e08a1e", "#2fa380", "#d1569b", "#8d6be0", "#d9534f", "#3fa9cc", "#8c8c3a"];
Object.assign(Chart.defaults, { color: "#7a8494", borderColor: "#8882" });
Chart.defaults.font.family = "system-ui, sans-serif";

/** @param {(number | null)[]} values */
function valueScale(values) {
  const areWhole = values.every((value) => Number.isInteger(value ?? 0));
  return { beginAtZero: true, ticks: { maxRotation: 0, maxTicksLimit: 6, precision: areWhole ? 0 : undefined } };
}

/** Only times in the rows are labelled, and a gap between them keeps its width. @param {Panel} panel */
function timeScale({ places }) {
  const labels = new Map(places.map(({ position, label }) => [position, label]));
  const labelPixels = 8 * Math.max(...places.map(({ label }) => label.length)) + 32;
  // Chart.js would skip labels as if they were evenly spaced.
  const spaceOut = (/** @type {{min: number, max: number, chart: {width: number}, ticks: {value: number}[]}} */ axis) => {
    const gap = ((axis.max - axis.min) * labelPixels) / axis.chart.width;
    axis.ticks = [];
    let next = -Infinity;
    for (const value of labels.keys()) {
      if (value < next) continue;
      axis.ticks.push({ value });
      next = value + gap;
    }
  };
  return {
    type: "linear",
    bounds: "data",
    grid: { display: false },
    afterBuildTicks: spaceOut,
    ticks: { maxRotation: 0, autoSkip: false, callback: (/** @type {number} */ value) => labels.get(value) },
  };
}

/** @param {Panel} panel */
function labelScale({ places }) {
  const shortened = (/** @type {number} */ i) => places[i].label.replace(/^(.{23})..+/su, "$1…");
  return { grid: { display: false }, ticks: { autoSkip: false, callback: shortened } };
}

/**
 * @param {Grid} grid
 * @param {"line" | "bar"} kind
 * @param {Panel} panel
 * @param {number} measure
 */
function configurationOf({ columns }, kind, panel, measure) {
  const { places, series } = panel;
  const datasets = series.map(({ name, rows }, i) => ({
    label: name || panel.unit || columns[measure].name,
    data: rows.map((row) => (Number.isFinite(Number(row?.[measure] ?? NaN)) ? Number(row?.[measure]) : null)),
    backgroundColor: colours[i],
    borderColor: colours[i],
  }));
  const values = valueScale(datasets.flatMap(({ data }) => data));
  const callbacks = {
    title: (/** @type {Point[]} */ [point]) => places[point.dataIndex].label,
    label: (/** @type {Point} */ { datasetIndex, dataIndex }) =>
      `${datasets[datasetIndex].label}: ${shown(columns[measure], series[datasetIndex].rows[dataIndex]?.[measure] ?? null)}`,
  };
  return {
    type: kind,
    data: { labels: places.map(({ label, position }) => (kind === "line" ? position : label)), datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: kind === "line" ? "x" : "y",
      interaction: { mode: "index", axis: kind === "line" ? "x" : "y", intersect: false },
      elements: { line: { borderWidth: 2 }, point: { radius: places.length > 60 ? 1 : 3 }, bar: { borderRadius: 3 } },
      scales: kind === "line" ? { x: timeScale(panel), y: values } : { x: values, y: labelScale(panel) },
      plugins: { legend: { display: series.length > 1, labels: { boxWidth: 12 } }, tooltip: { callbacks } },
    },
  };
}

/**
 * @param {Grid} grid
 * @param {import("./chart_plan.js").Plan} plan
 * @param {number} measure
 */
function panelsOf(grid, { kind, by, panels }, measure) {
  return panels.flatMap((panel) => {
    const about = `${grid.columns[measure].name} by ${by.join(" and ")} ${panel.unit && `in ${panel.unit}`}`.trim();
    const canvas = element("canvas", { role: "img", ariaLabel: `${kind === "line" ? "Line" : "Bar"} chart of ${about}` });
    const frame = element("div", { className: "panel" }, canvas);
    const { places, series } = panel;
    if (kind === "bar") frame.style.height = `${places.length * (0.8 + 0.7 * series.length) + (series.length > 1 ? 4 : 2)}rem`;
    new Chart(canvas, configurationOf(grid, kind, panel, measure));
    return panel.unit ? [element("p", { className: "unit" }, panel.unit), frame] : [frame];
  });
}

/** Chart.js holds on to a chart until it is told. @param {Element} container */
export function releaseCharts(container) {
  for (const chart of Object.values(Chart.instances)) if (container.contains(chart.canvas)) chart.destroy();
}

/**
 * @param {Grid} grid
 * @param {string} question
 * @param {string} sql
 */
export function chartOf(grid, question, sql) {
  const plan = planChart(grid);
  if (!plan) return [];
  const asked = askedMeasure(grid, plan.measures, question, sql);
  const panels = element("div", {}, ...panelsOf(grid, plan, asked));
  const redraw = () => {
    releaseCharts(panels);
    panels.replaceChildren(...panelsOf(grid, plan, plan.measures[picker.selectedIndex]));
  };
  const options = plan.measures.map((i) => element("option", { selected: i === asked }, grid.columns[i].name));
  const picker = element("select", { ariaLabel: "Measure", onchange: redraw }, ...options);
  const caption = element("figcaption", {}, options.length > 1 ? picker : grid.columns[asked].name, ` by ${plan.by.join(" and ")}`);
  return [element("figure", {}, caption, panels)];
}
