// The Nyquist plot: the frequency response as a curve in the complex plane.

import { clamp, themeColor } from "./dom.js";
import { addCircle, complexPlane, cornersAround } from "./roots.js";

/** A canvas drops a line to a point much further off than this, in pixels. */
const farthestPixel = 1e6;

/**
 * @param {HTMLElement} holder
 * @param {Root[]} points
 * @param {LinearView["loop"]} loop For a loop, the plot shows the surroundings of -1.
 */
export function nyquistPlot(holder, points, loop) {
  const sizes = points.map((point) => Math.hypot(...point)).filter(Number.isFinite);
  // An integrator or an undamped pole has no end, so the largest gains are left out.
  sizes.sort((a, b) => a - b);
  const radius = Math.min(sizes[sizes.length - 1], 3 * sizes[Math.floor(0.8 * sizes.length)]);
  const corners = loop ? cornersAround(holder, -0.8, 1.6) : cornersAround(holder, 0, 1.1 * radius || 1);
  return complexPlane(holder, corners, (context, place) => {
    /** @type {(color: string, lineWidth: number, dashes: number[]) => void} */
    const stroke = (color, lineWidth, dashes) => {
      context.setLineDash(dashes);
      Object.assign(context, { strokeStyle: themeColor(color), lineWidth }).stroke();
      context.beginPath();
    };
    context.beginPath();
    if (loop) {
      addCircle(context, place, 0, 1);
      stroke("muted", 1, [2, 4]);
      const [x, y] = place(-1, 0);
      context.arc(x, y, 2, 0, 2 * Math.PI);
      if (loop.sensitivityPeak) addCircle(context, place, -1, 1 / loop.sensitivityPeak);
      stroke("event", 1.5, []);
    }
    for (const sign of [-1, 1]) {
      points.forEach(([re, im], at) => {
        const [x, y] = place(re, sign * im).map((pixel) => clamp(pixel, -farthestPixel, farthestPixel));
        // Past an undamped pole, the curve comes back from the opposite side.
        const jumps = at === 0 || !(re * points[at - 1][0] + im * points[at - 1][1] > 0);
        if (jumps) context.moveTo(x, y);
        else context.lineTo(x, y);
      });
      stroke("accent", sign > 0 ? 1.75 : 0.75, sign > 0 ? [] : [4, 4]);
    }
  });
}
