// A fit: its parameters, and for each measurement the data, the model and the residuals.

import { Chart } from "./chart.js";
import { element, numberText, onThemeChange, table, themeColor, unitText } from "./dom.js";
import { Watched } from "./state.js";

const largestShownCorrelation = 12;
/** Fewer points are drawn larger. */
const crowd = 150;

/** @param {FitData} data */
function parameterCards({ parameters, correlation }) {
  const rows = parameters.map(([name, value, error, remark, start, unit]) => [
    element("code", {}, name),
    numberText(value, 7),
    error === null ? remark : `± ${numberText(error, 3)}`,
    unitText(unit),
    numberText(start),
  ]);
  const tables = [table(["Parameter", "Value", "Standard error", "Unit", "Start"], rows, "numbers")];
  if (parameters.length > 1 && parameters.length <= largestShownCorrelation) {
    const names = parameters.map(([name]) => name);
    const cells = correlation.map((row, at) => [names[at], ...row.map((value, column) => (value === null || column >= at ? "" : numberText(value, 3)))]);
    tables.push(table(["Correlation", ...names.slice(0, -1)], cells.slice(1).map((row) => row.slice(0, -1)), "numbers"));
  }
  return tables.map((made) => element("section", { class: "card" }, made));
}

/**
 * @param {FitCurve} curve
 * @param {boolean} namesExperiment
 * @param {HTMLElement} column It must be in the page.
 */
function showCurve({ experiment, variable, unit, points, model }, namesExperiment, column) {
  const holders = [element("div", { class: "chart" }), element("div", { class: "chart residuals" })];
  const remark = element("span", { class: "remark" }, "points: measured; line: model; below: measured less model");
  const caption = element("figcaption", {}, element("h2", {}, variable), element("span", { class: "unit" }, unitText(unit)), namesExperiment ? experiment : "", remark);
  column.append(element("figure", { class: "plot card" }, caption, ...holders));

  const both = [...model.map(([time, value]) => [time, value, null]), ...points.map(([time, measured, fitted]) => [time, fitted, measured])];
  both.sort((a, b) => Number(a[0]) - Number(b[0]));
  const [first, last] = [Number(both[0][0]), Number(both[both.length - 1][0])];
  // The two ends give both charts the same range to return to.
  const residuals = [[first, 0, null], ...points.map(([time, measured, fitted]) => [time, 0, measured - fitted]), [last, 0, null]];
  /** @type {Chart[]} */
  let charts = [];
  const draw = () => {
    for (const chart of charts) chart.destroy();
    const margin = 0.02 * (last - first) || 1;
    const range = new Watched([first - margin, last + margin]);
    charts = [both, residuals].map((rows, part) => {
      holders[part].replaceChildren();
      /** @type {(event: unknown, time: number, near: unknown, row: number) => void} */
      const highlightCallback = (_event, time, _near, row) => {
        const [, line, point] = rows[row];
        const readings = part === 0 ? [["model", line], ["measured", point]] : [["residual", point]];
        const known = readings.filter(([, value]) => value !== null).map(([name, value]) => `${name} ${numberText(Number(value))}`);
        remark.textContent = [`time ${numberText(time, 7)}`, ...known].join(", ");
      };
      const chart = new Chart(holders[part], rows, {
        colors: [themeColor(part === 0 ? "accent" : "edge"), themeColor("event")],
        series: { c2: { strokeWidth: 0, drawPoints: true, pointSize: points.length < crowd ? 3.5 : 1.5 } },
        highlightCallback,
        y: part === 1 ? { pixelsPerLabel: 24 } : {},
      });
      chart.share(range);
      return chart;
    });
  };
  draw();
  onThemeChange(draw);
}

/**
 * @param {FitData} data
 * @param {HTMLElement} main It must be in the page.
 */
export function showFit(data, main) {
  const curves = element("div", { class: "curves" });
  main.className = "fit";
  main.append(element("div", { class: "column estimates" }, ...parameterCards(data)), curves);
  const hasSeveral = data.curves.some(({ experiment }) => experiment !== data.curves[0].experiment);
  for (const curve of data.curves) showCurve(curve, hasSeveral, curves);
}
