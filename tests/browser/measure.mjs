// Measures what a page has drawn.

import assert from "node:assert/strict";

export function near(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

/** The count, centre and extent of a canvas's opaque pixels of some colour, with y upwards. */
export function blot(page, selector, colorTest) {
  return page.run((query, source) => {
    const canvas = document.querySelector(query);
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    context.drawImage(canvas, 0, 0);
    const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
    const matches = new Function("red", "green", "blue", `return ${source}`);
    const found = { count: 0, x: 0, y: 0, left: Infinity, right: -Infinity };
    for (let at = 0; at < data.length; at += 4) {
      if (data[at + 3] < 250 || !matches(data[at], data[at + 1], data[at + 2])) continue;
      const x = (at / 4) % canvas.width;
      found.count += 1;
      found.x += x;
      found.y -= Math.floor(at / 4 / canvas.width);
      found.left = Math.min(found.left, x);
      found.right = Math.max(found.right, x + 1);
    }
    return { ...found, x: found.x / found.count, y: found.y / found.count };
  }, selector, colorTest);
}
