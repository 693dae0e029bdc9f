// Poles and zeros: their map and their table.

import { Chart } from "./chart.js";
import { counted, element, numberText, table, themeColor } from "./dom.js";

const mostListedPoles = 200;

/**
 * The s with z = exp(s T), or the root itself if T is 0.
 * @param {Root} root
 * @param {number} sampleTime
 * @returns {Root}
 */
export function continuousRoot([re, im], sampleTime) {
  if (sampleTime === 0) return [re, im];
  const growth = Math.log(Math.hypot(re, im));
  return [Math.abs(growth) < 1e-12 ? 0 : growth / sampleTime, Math.atan2(im, re) / sampleTime];
}

/** @param {LinearView} view */
export function stability({ poles, sampleTime }) {
  const roots = poles.map((pole) => continuousRoot(pole, sampleTime));
  const [inside, outside, border] =
    sampleTime > 0 ? ["inside the unit circle", "outside the unit circle", "unit circle"] : ["in the left half-plane", "in the right half-plane", "imaginary axis"];
  // An eigenvalue is only known to a share of the largest, and a double one to the square root of that.
  const doubt = 1e-7 * (sampleTime > 0 ? 1 / sampleTime : roots.reduce((most, [re, im]) => Math.max(most, Math.hypot(re, im)), 0));
  const growing = roots.filter(([re]) => re > doubt).length;
  const doubtful = roots.filter(([re]) => Math.abs(re) <= doubt).length;
  if (growing > 0) return `unstable: ${counted(growing, "pole")} ${outside}`;
  if (doubtful > 0) return `${counted(doubtful, "pole")} on or near the ${border}`;
  return poles.length > 0 ? `stable: all ${inside}` : "none: the model has no states";
}

/** @typedef {(re: number, im: number) => number[]} Place Gives the pixel of a complex number. */

/**
 * A part of the complex plane, with its axes.
 * @param {HTMLElement} holder
 * @param {Root[]} corners The lower left and the upper right, to which a double click returns.
 * @param {(context: CanvasRenderingContext2D, place: Place, area: any) => void} paint
 */
export function complexPlane(holder, corners, paint) {
  return new Chart(holder, corners, {
    strokeWidth: 0,
    /** @type {(context: CanvasRenderingContext2D, area: any, graph: any) => void} */
    underlayCallback(context, area, graph) {
      const [x0, y0] = graph.toDomCoords(0, 0);
      context.save();
      context.beginPath();
      context.rect(area.x, area.y, area.w, area.h);
      context.clip();
      context.fillStyle = themeColor("muted");
      context.fillRect(Math.round(x0), area.y, 1, area.h);
      context.fillRect(area.x, Math.round(y0), area.w, 1);
      paint(context, (re, im) => graph.toDomCoords(re, im), area);
      context.restore();
    },
  });
}

/**
 * Corners around a circle on the real axis, such that it looks round.
 * @param {HTMLElement} holder
 * @param {number} center
 * @param {number} radius
 * @returns {Root[]}
 */
export function cornersAround(holder, center, radius) {
  // The labels of the axes take these pixels.
  const aspect = Math.max(holder.clientWidth - 82, 50) / Math.max(holder.clientHeight - 36, 50);
  const [across, up] = [radius * Math.max(aspect, 1), radius / Math.min(aspect, 1)];
  return [[center - across, -up], [center + across, up]];
}

/**
 * Adds a circle on the real axis to the path.
 * @param {CanvasRenderingContext2D} context
 * @param {Place} place
 * @param {number} center
 * @param {number} radius
 */
export function addCircle(context, place, center, radius) {
  const [[x, y], [right, top]] = [place(center, 0), place(center + radius, radius)];
  context.moveTo(right, y);
  context.ellipse(x, y, Math.abs(right - x), Math.abs(top - y), 0, 0, 2 * Math.PI);
}

/**
 * @param {HTMLElement} holder
 * @param {LinearView} view
 * @returns {Root[]}
 */
function cornersOfPoles(holder, { poles, sampleTime }) {
  if (sampleTime > 0) return cornersAround(holder, 0, 1.15 * poles.reduce((most, pole) => Math.max(most, Math.hypot(...pole)), 1));
  const reals = poles.map(([re]) => re).sort((a, b) => a - b);
  const [left, right] = [Math.min(reals[0] || 0, 0), Math.max(reals[reals.length - 1] || 0, 0)];
  const height = poles.reduce((most, [, im]) => Math.max(most, im), 0);
  const margin = 0.2 * (right - left > 1e-6 * height ? right - left : height) || 1;
  const reach = 1.2 * height || margin;
  return [[left - margin, -reach], [right + margin, reach]];
}

/**
 * Poles are crosses, and zeros rings.
 * @param {HTMLElement} holder
 * @param {LinearView} view
 * @param {Root[]} zeros
 */
export function rootMap(holder, view, zeros) {
  // A zero far out would shrink the poles to a dot.
  const reach = 3 * view.poles.reduce((most, pole) => Math.max(most, Math.hypot(...pole)), 0);
  const shown = { ...view, poles: [...view.poles, ...zeros.filter((zero) => Math.hypot(...zero) <= reach)] };
  return complexPlane(holder, cornersOfPoles(holder, shown), (context, place, area) => {
    const left = view.sampleTime > 0 ? area.x : place(0, 0)[0];
    context.beginPath();
    context.rect(left, area.y, Math.max(area.x + area.w - left, 0), area.h);
    if (view.sampleTime > 0) addCircle(context, place, 0, 1);
    Object.assign(context, { fillStyle: themeColor("unstable") }).fill("evenodd");
    context.beginPath();
    for (const [x, y] of zeros.map((zero) => place(...zero))) {
      context.moveTo(x + 6, y);
      context.arc(x, y, 6, 0, 2 * Math.PI);
    }
    Object.assign(context, { strokeStyle: themeColor("event"), lineWidth: 2 }).stroke();
    context.beginPath();
    for (const [x, y] of view.poles.map((pole) => place(...pole))) {
      for (const side of [-5, 5]) {
        context.moveTo(x - 5, y + side);
        context.lineTo(x + 5, y - side);
      }
    }
    Object.assign(context, { strokeStyle: themeColor("accent"), lineWidth: 2.5 }).stroke();
  });
}

/**
 * @param {string} kind "Pole" or "Zero".
 * @param {Root[]} roots
 * @param {number} sampleTime
 */
export function rootTable(kind, roots, sampleTime) {
  const upper = roots.filter(([, im]) => im >= 0).map((root) => [root, continuousRoot(root, sampleTime)]);
  upper.sort((a, b) => b[1][0] - a[1][0]);
  const rows = upper.slice(0, mostListedPoles).map(([[re, im], s]) => {
    const size = Math.hypot(...s);
    const root = im > 0 ? `${numberText(re)} ± ${numberText(im)} i` : numberText(re);
    const damping = size === 0 ? "" : numberText(Number.isFinite(size) ? -s[0] / size : 1, 4);
    return [root, numberText(size), numberText(size / (2 * Math.PI)), damping];
  });
  const more = upper.length > rows.length ? [element("p", { class: "status" }, `These are the rightmost ${rows.length}.`)] : [];
  return [table([kind, "rad/s", "Hz", "Damping ratio"], rows, "numbers"), ...more];
}
