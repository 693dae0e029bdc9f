// Builds the page from the data in it.

import { animation } from "./animation.js";
import { attachAssets } from "./assets.js";
import { button, element, numberText, prose, table, unitText } from "./dom.js";
import { showFit } from "./fit.js";
import { showLinear } from "./linear.js";
import { showPlots } from "./plots.js";
import { Results } from "./results.js";
import { runTable } from "./runs.js";
import { State } from "./state.js";
import { transport } from "./transport.js";
import { VariableTree } from "./tree.js";

const usage = [
  ["In a plot", "Point to read, click to keep the cursor there. Drag to zoom, Shift-drag to pan, double-click to see all."],
  ["In the animation", "Drag to move or turn the view, turn the wheel to zoom, double-click to fit."],
  ["Keys", "Space plays and pauses; the left and right arrows step."],
];

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text */
function paragraphs(text) {
  return text.trim().split(/\n\s*\n/);
}

/** @param {Heading} heading */
function details({ title, description, parameters, parameterCount }) {
  const dialog = element("dialog", { class: "card", "aria-label": "Details" });
  dialog.append(
    button("Close", () => dialog.close(), { class: "close" }),
    element("h2", {}, title),
    ...paragraphs(description).map((text) => element("p", {}, ...prose(text)))
  );
  if (parameters.length > 0) {
    const rows = parameters.map(([name, value, unit, meaning]) => [
      element("code", {}, name),
      `${numberText(value, 9)} ${unitText(unit)}`,
      element("span", {}, ...prose(meaning)),
    ]);
    dialog.append(table(["Parameter", "Value", "Meaning"], rows));
    if (parameterCount > rows.length) dialog.append(element("p", { class: "status" }, `These are ${rows.length} of ${parameterCount} parameters.`));
  }
  dialog.append(table(["Where", "How"], usage), Object.assign(byId("licences"), { hidden: false }));
  return dialog;
}

/** @param {Heading} heading */
function showHeading(heading) {
  const dialog = details(heading);
  const summary = element("p", { class: "summary" }, ...prose(paragraphs(heading.description)[0]));
  const facts = element("ul", { class: "facts" }, ...heading.facts.map((fact) => element("li", {}, fact)));
  document.body.append(
    element("header", {}, element("h1", {}, heading.title), summary, facts, button("Details", () => dialog.showModal())),
    ...heading.notes.map((note) => element("p", { class: "note", role: "note" }, ...prose(note))),
    dialog
  );
}

/**
 * @param {TimeData} data
 * @param {HTMLElement} main It must be in the page.
 */
function showResults(data, main) {
  if (data.time.length === 0) return;
  const state = new State(new Results(data));
  const column = element("div", { class: "column plots" });
  main.className = "results";
  main.append(new VariableTree(state).element);
  if (data.figures.length > 0) main.append(animation(state));
  main.append(column);
  if (data.runs.length > 0) {
    main.append(runTable(state));
    // All runs often start alike.
    state.pin(state.results.stop);
  }
  document.body.append(transport(state));
  showPlots(state, column);
}

const data = /** @type {ReportData} */ (JSON.parse(byId("data").textContent || ""));
if (data.time) data.heading.notes.push(...attachAssets(data.time));
showHeading(data.heading);
const main = document.body.appendChild(element("main"));
if (data.time) showResults(data.time, main);
if (data.linear) showLinear(data.linear, main);
if (data.fit) showFit(data.fit, main);
