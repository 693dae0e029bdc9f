// The picked variables over time: one plot for each unit or, in a sweep, for each variable.

import { Chart, plottable } from "./chart.js";
import { button, clamp, element, numberText, onThemeChange, prose, themeColor, unitText } from "./dom.js";
import { runColor } from "./runs.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {{series: number, color: string, width: number, steps: boolean}} Curve */

/** Below this share of their size, differences are rounding error, which is not worth a whole axis. */
const flatness = 1e-9;

class Plot {
  /**
   * @param {State} state
   * @param {Variable[]} variables
   * @param {HTMLElement} column
   */
  constructor(state, variables, column) {
    this.state = state;
    this.variables = variables;
    this.readings = variables.map(() => element("span", { class: "reading" }));
    this.dots = variables.map((variable) => {
      const dot = element("span", { class: "dot" });
      dot.style.background = this.colorOf(variable);
      return dot;
    });
    this.line = element("div", { class: "cursor" }, ...this.dots);
    this.holder = element("div", { class: "chart" }, this.line);
    this.element = column.appendChild(element("figure", { class: "plot card" }, this.legend(), this.holder));
    this.chart = this.makeChart();
    this.chart.share(state.window);
    this.listen();
  }

  /** @param {Variable} variable */
  colorOf(variable) {
    return variable.spread ? themeColor("text") : this.state.picked.value.get(variable) || "";
  }

  legend() {
    const { results } = this.state;
    const entries = this.variables.map((variable, index) => {
      const swatch = element("span", { class: "swatch" });
      swatch.style.background = this.colorOf(variable);
      const remove = button("×", () => this.state.toggle(variable), { "aria-label": `Remove ${variable.name}` });
      const name = element("span", { class: "name" }, variable.name);
      const unit = element("span", { class: "unit" }, unitText(results.unit(variable)));
      const title = results.description(variable);
      return element("span", { class: "entry", title }, swatch, name, this.readings[index], unit, remove);
    });
    this.remark = element("span", { class: "remark" });
    if (entries.length === 1) this.remark.append(...prose(results.description(this.variables[0])));
    return element("figcaption", {}, ...entries, this.remark);
  }

  /** @returns {Curve[]} */
  curves() {
    return this.variables.flatMap((variable) => {
      const steps = Boolean(variable.steps);
      const chosen = { series: variable.series[this.state.run.value], color: this.colorOf(variable), width: 1.75, steps };
      if (!variable.spread) return [chosen];
      const runs = variable.series.map((series, run) => ({ series, color: runColor(run, variable.series.length), width: 1, steps }));
      // The edges of the band are curves too, so that the axis has room for it.
      const edges = [variable.spread[0], variable.spread[2]].map((series) => ({ series, color: "#888", width: 0, steps }));
      return [...edges, ...runs, chosen];
    });
  }

  makeChart() {
    const { results } = this.state;
    const curves = this.curves();
    let [low, high] = [Infinity, -Infinity];
    const rows = results.time.map((time, row) => {
      const values = curves.map((curve) => plottable(results.value(curve.series, row)));
      for (const value of values) [low, high] = [value < low ? value : low, value > high ? value : high];
      return [time, ...values];
    });
    const margin = Math.abs(high) / 10 || 1;
    const styles = curves.map((curve, index) => [
      `c${index + 1}`,
      { color: curve.color, strokeWidth: curve.width, stepPlot: curve.steps, drawPoints: rows.length < 30 && curve.width > 1, pointSize: 2 },
    ]);
    return new Chart(this.holder, rows, {
      series: Object.fromEntries(styles),
      y: { valueRange: high - low <= flatness * Math.abs(high) && high >= low ? [low - margin, high + margin] : null },
      underlayCallback: this.underlay.bind(this),
      drawCallback: (/** @type {any} */ graph) => this.showCursor(graph),
    });
  }

  /**
   * The marks of events, and the band of a sweep.
   * @param {CanvasRenderingContext2D} context
   * @param {{x: number, y: number, w: number, h: number}} area
   * @param {any} graph
   */
  underlay(context, area, graph) {
    const { results } = this.state;
    context.save();
    context.beginPath();
    context.rect(area.x, area.y, area.w, area.h);
    context.clip();
    const marks = new Set(results.data.events.map(([time]) => Math.round(graph.toDomXCoord(time))));
    context.fillStyle = themeColor("event");
    for (const x of marks) {
      context.globalAlpha = 0.16;
      if (marks.size < area.w / 8) context.fillRect(x, area.y, 1, area.h);
      context.globalAlpha = 1;
      context.fillRect(x, area.y + area.h - 6, 1, 6);
    }
    const { spread } = this.variables[0];
    if (spread) {
      /** @param {number} series */
      const edge = (series) => results.time.map((time, row) => graph.toDomCoords(time, results.value(series, row)));
      context.beginPath();
      for (const [x, y] of [...edge(spread[0]), ...edge(spread[2]).reverse()]) context.lineTo(x, y);
      context.fillStyle = themeColor("band");
      context.fill();
    }
    context.restore();
  }

  listen() {
    const { state, holder } = this;
    const { results } = state;
    /** @param {MouseEvent} event */
    const timeAt = (event) => {
      const time = this.chart.graph.toDataXCoord(event.clientX - holder.getBoundingClientRect().left);
      return clamp(time, state.window.value[0], state.window.value[1]);
    };
    /** @param {MouseEvent} event */
    const rowTimeAt = (event) => results.time[results.nearestRow(timeAt(event))];
    holder.addEventListener("mousemove", (event) => state.playing.value || state.time.set(rowTimeAt(event)));
    holder.addEventListener("mouseleave", () => state.time.set(state.pinned));
    holder.addEventListener("click", (event) => state.pin(rowTimeAt(event)));
    holder.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const fixed = timeAt(event);
      const factor = Math.exp(clamp(event.deltaY, -50, 50) / 200);
      const ends = state.window.value.map((end) => clamp(fixed + factor * (end - fixed), results.start, results.stop));
      if (ends[1] - ends[0] > flatness * (results.stop - results.start)) state.window.set(ends);
    }, { passive: false });
  }

  /** @param {any} graph */
  showCursor(graph = this.chart.graph) {
    const { state } = this;
    const area = graph.getArea();
    const x = graph.toDomXCoord(state.results.time[state.row]);
    this.line.hidden = !(x >= area.x - 1 && x <= area.x + area.w + 1);
    this.line.style.transform = `translateX(${x}px)`;
    this.line.style.height = `${area.h}px`;
    this.variables.forEach((variable, index) => {
      const value = state.reading(variable);
      const y = graph.toDomYCoord(value);
      this.readings[index].textContent = numberText(value, 6);
      this.dots[index].hidden = !(y >= 0 && y <= area.h);
      this.dots[index].style.top = `${y}px`;
      if (!variable.spread || !this.remark) return;
      const [low, mean, high] = variable.spread.map((series) => numberText(state.results.value(series, state.row), 4));
      const { band } = state.results.data;
      this.remark.textContent = band ? `${band}: from ${low} to ${high}` : `all runs: from ${low} to ${high}, mean ${mean}`;
    });
  }

  destroy() {
    this.chart.destroy();
    this.element.remove();
  }
}

/**
 * @param {State} state
 * @param {HTMLElement} column It must be in the page.
 */
export function showPlots(state, column) {
  const hint = column.appendChild(element("p", { class: "hint card" }, "Pick a variable on the left to plot it."));
  /** @type {Plot[]} */
  let plots = [];
  /** @param {boolean} keepsSame Whether a plot of the same variables can stay, with its zoom. */
  const arrange = (keepsSame) => {
    /** @type {Map<string, Variable[]>} */
    const groups = new Map();
    for (const variable of state.picked.value.keys()) {
      const key = variable.spread ? variable.name : state.results.unit(variable);
      groups.set(key, [...(groups.get(key) || []), variable]);
    }
    hint.hidden = groups.size > 0;
    const before = plots;
    plots = Array.from(groups.values(), (variables) => {
      /** @param {Plot} plot */
      const isSame = (plot) => plot.variables.length === variables.length && plot.variables.every((one, at) => one === variables[at]);
      const plot = (keepsSame && before.find(isSame)) || new Plot(state, variables, column);
      column.append(plot.element);
      return plot;
    });
    for (const plot of before) if (!plots.includes(plot)) plot.destroy();
    return plots.find((plot) => !before.includes(plot));
  };
  arrange(false);
  state.picked.watch(() => {
    const added = arrange(true);
    if (added) added.element.scrollIntoView({ block: "nearest" });
  });
  state.run.watch(() => arrange(false));
  onThemeChange(() => arrange(false));
  state.time.watch(() => plots.forEach((plot) => plot.showCursor()));
}
