// Linear models: poles and zeros, Bode plot, step response, Nyquist plot and matrices.

import { Chart, plottable } from "./chart.js";
import { chooser, element, numberText, onThemeChange, table, themeColor } from "./dom.js";
import { nyquistPlot } from "./nyquist.js";
import { frequenciesAround, response } from "./response.js";
import { continuousRoot, rootMap, rootTable, stability } from "./roots.js";
import { Watched } from "./state.js";

const largestShownMatrix = 40;

/**
 * @param {string} kind Its class.
 * @param {(Node | string)[]} caption
 */
function plotCard(kind, ...caption) {
  const holder = element("div", { class: "chart" });
  const remark = element("span", { class: "remark" });
  const card = element("figure", { class: `plot card ${kind}` }, element("figcaption", {}, ...caption, remark), holder);
  return { card, holder, remark };
}

/** @typedef {ReturnType<typeof plotCard>} PlotCard */

/**
 * The gain in decibels, and the phase in degrees without jumps of a whole turn.
 * @param {[re: number, im: number][]} points
 */
function gainAndPhase(points) {
  let before = -45; // so that the phase starts at -180 rather than 180
  return points.map(([real, imaginary]) => {
    if (!Number.isFinite(real + imaginary) || (real === 0 && imaginary === 0)) return [NaN, NaN];
    const angle = (Math.atan2(imaginary, real) * 180) / Math.PI;
    // An undamped pole turns the phase by just half a turn, which counts as a lag.
    before = angle + 360 * Math.round((before - 0.01 - angle) / 360);
    return [plottable(20 * Math.log10(Math.hypot(real, imaginary))), before];
  });
}

/**
 * Ticks at the powers of ten, and between them if there are few.
 * @param {number} low
 * @param {number} high
 */
function decadeTicks(low, high) {
  const decades = Math.log10(high / low);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); ++power) {
    for (let factor = 1; factor < (decades > 8 ? 2 : 10); ++factor) {
      const isNamed = factor === 1 || decades < 1 || (decades < 2.5 && (factor === 2 || factor === 5));
      ticks.push({ v: factor * 10 ** power, label: isNamed ? numberText(factor * 10 ** power) : "" });
    }
  }
  return ticks;
}

/**
 * @param {number} low
 * @param {number} high
 */
function angleTicks(low, high) {
  const step = [1, 5, 15, 45, 90].find((size) => (high - low) / size < 8) || 180 * Math.ceil((high - low) / 1440);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => ({ v: (first + at) * step, label: `${numberText((first + at) * step)}°` }));
}

/**
 * @param {PlotCard[]} cards For the gain and the phase.
 * @param {number[]} frequencies
 * @param {Root[]} gains
 */
function bodePlots(cards, frequencies, gains) {
  const points = gainAndPhase(gains);
  const isZero = points.every(([gain]) => Number.isNaN(gain));
  const range = new Watched([frequencies[0], frequencies[frequencies.length - 1]]);
  /** @type {(event: unknown, x: number, near: unknown, row: number) => void} */
  const highlightCallback = (_event, frequency, _near, row) => {
    const where = `at ${numberText(frequency, 4)} rad/s (${numberText(frequency / (2 * Math.PI), 4)} Hz)`;
    cards[0].remark.textContent = `${numberText(points[row][0], 4)} dB ${where}`;
    cards[1].remark.textContent = `${numberText(points[row][1], 4)}° ${where}`;
    for (const chart of charts) chart.graph.setSelection(row);
  };
  const charts = cards.map(({ holder, remark }, part) => {
    remark.textContent = isZero ? "this input does not reach this output" : `${["dB", "degrees"][part]} against rad/s`;
    const rows = frequencies.map((frequency, at) => [frequency, points[at][part]]);
    const x = { logscale: true, ticker: decadeTicks };
    const y = part === 1 ? { ticker: angleTicks } : {};
    const chart = new Chart(holder, rows, { x, y, colors: [themeColor("accent")], highlightCircleSize: 4, highlightCallback });
    chart.share(range);
    return chart;
  });
  return charts;
}

/**
 * @param {PlotCard} card
 * @param {LinearView} view
 * @param {number} channel
 */
function stepPlot({ holder, remark }, { times, steps, sampleTime }, channel) {
  remark.textContent = steps.length > 0 ? "after a step of 1, against seconds" : "left out of so large a model: choose fewer signals, or use --step";
  if (steps.length === 0) return [];
  const rows = times.map((time, at) => [time, steps[channel][at] ?? NaN]);
  /** @type {(event: unknown, x: number, near: unknown, row: number) => void} */
  const highlightCallback = (_event, time, _near, row) => {
    remark.textContent = `${numberText(rows[row][1])} at ${numberText(time)} s`;
  };
  return [new Chart(holder, rows, { colors: [themeColor("accent")], stepPlot: sampleTime > 0, highlightCircleSize: 4, highlightCallback })];
}

/** @param {LinearView} view */
function matrixCard({ states, inputs, outputs, matrices }) {
  /** @type {Record<string, string[][]>} */
  const names = { A: [states, states], B: [states, inputs], C: [outputs, states], D: [outputs, inputs] };
  const tables = Object.entries(matrices || {})
    .filter(([, values]) => values.length > 0)
    .map(([letter, values]) => {
      const [down, across] = names[letter];
      if (Math.max(down.length, across.length) > largestShownMatrix) {
        return element("p", { class: "remark" }, `${letter} is ${down.length} × ${across.length}: too large to show.`);
      }
      const cells = down.map((name, row) => [name, ...across.map((_, at) => numberText(values[row * across.length + at]))]);
      return table([letter, ...across], cells, "numbers matrix");
    });
  return tables.length > 0 ? [element("section", { class: "card matrices", "aria-label": "Matrices" }, ...tables)] : [];
}

/**
 * Fills the page with one system. Returns a function that draws its plots anew, and one that takes it all away.
 * @param {LinearView} view
 * @param {HTMLElement} main It must be in the page.
 */
function showView(view, main) {
  const { inputs, outputs, sampleTime, loop } = view;
  const hasChannel = inputs.length > 0 && outputs.length > 0;
  /** @type {Chart[]} */
  let charts = [];
  const erase = () => {
    for (const chart of charts) chart.destroy();
    for (const { holder } of [map, gain, phase, step, nyquist]) holder.replaceChildren();
  };
  const draw = () => {
    const channel = input.selectedIndex * outputs.length + output.selectedIndex;
    const zeros = view.zeros[channel] || [];
    erase();
    roots.replaceChildren(...rootTable("Pole", view.poles, sampleTime), ...(zeros.length > 0 ? rootTable("Zero", zeros, sampleTime) : []));
    charts = [rootMap(map.holder, view, zeros)];
    if (!hasChannel || !view.matrices) return;
    const corners = [...view.poles, ...(loop ? loop.poles : [])].map((pole) => continuousRoot(pole, sampleTime));
    const frequencies = frequenciesAround(corners, sampleTime);
    const gains = response(view, input.selectedIndex, output.selectedIndex, frequencies);
    charts.push(...bodePlots([gain, phase], frequencies, gains), ...stepPlot(step, view, channel), nyquistPlot(nyquist.holder, gains, loop));
  };
  const input = chooser("Input", inputs, draw);
  const output = chooser("Output", outputs, draw);
  /** @param {string} text */
  const title = (text) => element("h2", {}, text);
  const map = plotCard("map", title(loop ? "Closed-loop poles" : "Poles"));
  const gain = plotCard("gain", ...(loop ? [title("Loop gain")] : [title("Gain"), "from", input, "to", output]));
  const phase = plotCard("phase", title("Phase"));
  const step = plotCard("step", title(loop ? "Closed-loop step" : "Step"));
  const nyquist = plotCard("nyquist", title("Nyquist"));
  const roots = element("section", { class: "card poles" });
  map.remark.textContent = stability(view);
  if (loop && loop.sensitivityPeak) nyquist.remark.textContent = "the circle around −1 has the radius 1 / Ms";
  const hint = element("p", { class: "hint card" }, "A Bode plot needs an --input and an --output.");
  const columns = [[map.card, roots], ...(!view.matrices ? [] : hasChannel ? [[gain.card, phase.card], [step.card, nyquist.card]] : [[hint]])];
  const parts = [element("div", { class: "columns" }, ...columns.map((cards) => element("div", { class: "column" }, ...cards))), ...matrixCard(view)];
  main.append(...parts);
  draw();
  const remove = () => {
    erase();
    for (const part of parts) part.remove();
  };
  return { draw, remove };
}

/**
 * @param {LinearData} data
 * @param {HTMLElement} main It must be in the page.
 */
export function showLinear({ views, tables }, main) {
  main.className = "linear";
  if (tables.length > 0) {
    main.append(element("section", { class: "card figures", "aria-label": "Results" }, ...tables.map(([heads, ...rows]) => table(heads, rows, "numbers"))));
  }
  /** @param {number} index */
  const choose = (index) => {
    shown.remove();
    shown = showView(views[index], main);
  };
  if (views.length > 1) main.append(element("label", { class: "views" }, "Show", chooser("System", views.map(({ title }) => title), choose)));
  let shown = showView(views[0], main);
  onThemeChange(() => shown.draw());
}
