// Draws a planar scene on a canvas. Drag to move the view, and turn the wheel to zoom.

import { element, numberText, themeColor } from "./dom.js";
import { gridStep, headLength, headWidth, rimBrightness, wirePoints } from "./scene.js";
import { add, dot } from "./vectors.js";

/** @typedef {(context: CanvasRenderingContext2D, size: number[], shape: Shape) => void} Outline In pixels. */

/**
 * @param {number[]} color
 * @param {number} [brightness]
 */
function cssColor([red, green, blue, opacity], brightness = 1) {
  return `rgba(${[red, green, blue].map((part) => Math.round(255 * part * brightness)).join(",")},${opacity})`;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[][]} points
 */
function polyline(context, points) {
  for (const [x, y] of points) context.lineTo(x, y);
}

/** @type {Outline} */
const disc = (context, [diameter]) => context.arc(0, 0, diameter / 2, 0, 2 * Math.PI);
/** @type {Outline} */
const rectangle = (context, [length, width]) => context.rect(-length / 2, -width / 2, length, width);

/** @type {Record<string, Outline>} */
const outlines = {
  sphere: disc,
  wheel: disc,
  box: rectangle,
  beam: rectangle,
  cylinder: rectangle,
  cone: (context, [length, width]) => polyline(context, [[-length / 2, -width / 2], [length / 2, 0], [-length / 2, width / 2]]),
  arrow(context, [length, width]) {
    const neck = length / 2 - headLength([length, width, width]);
    const side = [[-length / 2, width / 2], [neck, width / 2], [neck, (headWidth * width) / 2]];
    polyline(context, [...side, [length / 2, 0], ...side.map(([x, y]) => [x, -y]).reverse()]);
  },
};

/** @implements {Stage} */
export class FlatStage {
  /**
   * @param {import("./scene.js").Scene} scene
   * @param {() => void} redraw
   */
  constructor(scene, redraw) {
    this.scene = scene;
    this.canvas = element("canvas");
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.width = this.height = this.zoom = 1;
    this.bounds = scene.bounds;
    this.center = scene.bounds.center;
    /** @type {Vector} */
    this.shift = [0, 0, 0];

    // By height, and then the large under the small, so that a hinge shows on its rod.
    const first = scene.shapes(scene.results.start);
    /** @param {Shape} shape */
    const bulk = ({ kind, size }) => (kind === "plane" || kind === "trace" ? 1e300 : kind === "arrow" ? 0 : Math.max(size[0], size[1]) || 0);
    this.order = first.map((_, index) => index).sort((a, b) => first[a].center[2] - first[b].center[2] || bulk(first[b]) - bulk(first[a]));

    this.canvas.addEventListener("pointerdown", (event) => this.canvas.setPointerCapture(event.pointerId));
    this.canvas.addEventListener("pointermove", (event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      this.shift = add(this.shift, [-event.movementX, event.movementY, 0], 1 / this.scale);
      redraw();
    });
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const before = this.scale;
      this.zoom = Math.min(Math.max(this.zoom * Math.exp(-event.deltaY / 500), 1e-3), 1e5);
      const fromMiddle = /** @type {Vector} */ ([event.offsetX - this.width / 2, this.height / 2 - event.offsetY, 0]);
      this.shift = add(this.shift, fromMiddle, 1 / before - 1 / this.scale);
      redraw();
    }, { passive: false });
  }

  /** Pixels to a metre. */
  get scale() {
    return 0.84 * this.zoom * Math.min(this.width / this.bounds.size[0], this.height / this.bounds.size[1], 1e15);
  }

  /** @param {Bounds} bounds */
  fit(bounds) {
    this.bounds = bounds;
    this.shift = [0, 0, 0];
    this.zoom = 1;
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    [this.width, this.height] = [width, height];
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
  }

  /** @param {Vector} point */
  pixel([x, y]) {
    return [this.width / 2 + (x - this.center[0]) * this.scale, this.height / 2 - (y - this.center[1]) * this.scale];
  }

  /**
   * @param {number} time
   * @param {Vector | null} focus
   */
  draw(time, focus) {
    const { context } = this;
    this.center = add(focus || this.bounds.center, this.shift);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.lineJoin = "round";
    const step = gridStep(45 / this.scale);
    this.drawGrid(step);
    const shapes = this.scene.shapes(time);
    for (const index of this.order) {
      const shape = shapes[index];
      if (!shape.visible) continue;
      context.save();
      context.beginPath();
      context.fillStyle = context.strokeStyle = cssColor(shape.color);
      if (shape.kind === "trace") this.drawTrace(this.scene.path(index, time));
      else if (shape.kind === "plane") this.drawWall(shape);
      else this.drawSolid(shape);
      context.restore();
    }
    this.drawRuler(step);
  }

  /** @param {number} step */
  drawGrid(step) {
    const { context, width, height } = this;
    const [left, top] = this.pixel([0, 0, 0]);
    const gap = step * this.scale;
    context.fillStyle = themeColor("grid");
    for (let x = left % gap; x < width; x += gap) context.fillRect(Math.round(x), 0, 1, height);
    for (let y = top % gap; y < height; y += gap) context.fillRect(0, Math.round(y), width, 1);
    context.fillStyle = themeColor("edge");
    context.fillRect(Math.round(left), 0, 1, height);
    context.fillRect(0, Math.round(top), width, 1);
  }

  /** @param {number} step */
  drawRuler(step) {
    const { context } = this;
    const [left, base, gap] = [16, this.height - 16, Math.round(step * this.scale)];
    context.fillStyle = themeColor("muted");
    context.fillRect(left, base, gap, 1);
    for (const x of [left, left + gap]) context.fillRect(x, base - 4, 1, 5);
    context.font = `11px ${getComputedStyle(this.canvas).fontFamily}`;
    context.textAlign = "center";
    context.fillText(`${numberText(step)} m`, left + gap / 2, base - 6);
  }

  /** @param {Vector[]} points */
  drawTrace(points) {
    polyline(this.context, points.map((point) => this.pixel(point)));
    this.context.lineWidth = 1.5;
    this.context.stroke();
  }

  /**
   * Makes the canvas's axes those of a shape, still in pixels.
   * @param {Vector} origin
   * @param {Vector} along
   */
  enter(origin, along) {
    const [x, y] = this.pixel(origin);
    this.context.translate(x, y);
    this.context.rotate(-Math.atan2(along[1], along[0]));
    this.context.scale(1, -1);
  }

  /** @param {Shape} shape */
  drawWall({ center, basis: [along], size }) {
    const { context } = this;
    const hatch = 10;
    const reach = hatch * Math.ceil(Math.hypot(this.width, this.height) / hatch);
    // The hatching is fixed to the wall, so that it shows the wall slide.
    const nearest = hatch * Math.round((dot(add(this.center, center, -1), along) * this.scale) / hatch);
    const half = (size[0] * this.scale) / 2;
    const [first, last] = [Math.max(-reach, -half - nearest), Math.min(reach, half - nearest)];
    if (first >= last) return;
    this.enter(add(center, along, nearest / this.scale), along);
    context.fillRect(first, -2, last - first, 2);
    for (let x = hatch * Math.ceil(first / hatch + 1); x <= last; x += hatch) {
      context.moveTo(x, -1);
      context.lineTo(x - hatch, -1 - hatch);
    }
    context.stroke();
  }

  /** @param {Shape} shape */
  drawSolid(shape) {
    const { context } = this;
    const size = shape.size.map((extent) => extent * this.scale);
    const isEdgeOn = shape.kind === "wheel" && Math.abs(shape.basis[2][2]) < 0.5;
    this.enter(shape.center, shape.basis[isEdgeOn ? 2 : 0]);
    if (shape.kind === "spring") {
      polyline(context, wirePoints(shape.coil).map(([x, y]) => [x * size[0], y * size[1]]));
      context.lineWidth = 2;
      context.stroke();
      return;
    }
    if (isEdgeOn) rectangle(context, [size[2], size[0]], shape);
    else outlines[shape.kind](context, size, shape);
    context.closePath();
    context.fill();
    context.fillStyle = context.strokeStyle = cssColor(shape.color, 0.72);
    context.stroke();
    if (!isEdgeOn && (shape.kind === "wheel" || (shape.kind === "sphere" && shape.turns))) this.markSpin(size[0] / 2);
    if (shape.rim > 0) this.drawRim(shape, isEdgeOn);
  }

  /** @param {number} radius In pixels. */
  markSpin(radius) {
    const { context } = this;
    context.beginPath();
    for (const from of [0, Math.PI]) {
      context.moveTo(0, 0);
      context.arc(0, 0, radius, from, from + Math.PI / 2);
    }
    context.fill();
  }

  /**
   * @param {Shape} wheel
   * @param {boolean} isEdgeOn
   */
  drawRim({ color, rim, size }, isEdgeOn) {
    const { context, scale } = this;
    context.beginPath();
    context.strokeStyle = cssColor(color, rimBrightness);
    context.lineWidth = rim * scale;
    const [radius, side] = [((size[0] - rim) * scale) / 2, (size[2] * scale) / 2];
    if (isEdgeOn) {
      for (const end of [-radius, radius]) {
        context.moveTo(-side, end);
        context.lineTo(side, end);
      }
    } else {
      context.arc(0, 0, radius, 0, 2 * Math.PI);
    }
    context.stroke();
  }
}
