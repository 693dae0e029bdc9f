// The libraries' drawing parameters, measured in the pixels of the animation.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Browser, couplet, write } from "./browser.mjs";
import { blot, near } from "./measure.mjs";

const browser = new Browser();
after(() => browser.close());

const pure = (channel, ...others) => `${channel} > 40 && ${others.map((other) => `${channel} > 2 * ${other}`).join(" && ")}`;
const [red, green, blue] = [pure("red", "green", "blue"), pure("green", "red", "blue"), pure("blue", "red", "green")];

/** Draws a model, and returns the blot of each colour. */
async function blots(declarations, relations, ...colorTests) {
  write("scene.dyad", `component Scene\n${declarations}\nvariable t::Real = time\nrelations\n${relations}\nend\n`);
  couplet("simulate", "scene.dyad", "--points", "2", "-o", "scene.html");
  const found = [];
  await browser.visit("scene.html", async (page) => {
    for (const colorTest of colorTests) found.push(await blot(page, ".stage canvas", colorTest));
  });
  return found;
}

const width = ({ left, right }) => right - left;
const planar = "MultibodyComponents.PlanarMechanics";
/** A blue bar of 4 m, which gives the scale of a planar scene. */
const yardstick = 'draw("box", center = [0, 2], size = [4, 0.2], color = [0, 0, 1])';

test("the planar ground has its length", async () => {
  const world = `world = ${planar}.World(render = false, render_ground = true, ground_length_u = 3, ground_color = [1, 0, 0, 1])`;
  const [bar, ground] = await blots(world, `${yardstick}\ndraw("sphere", radius = 0.01, center = [0, -1])`, blue, red);
  near(width(ground) / width(bar), 3 / 4, 0.01);
});

test("the spatial ground has its length, width and direction", async () => {
  const ground = async (modifiers) => {
    const world = `world = MultibodyComponents.World(render = false, render_ground = true, ground_color = [1, 0, 0, 1], ${modifiers})`;
    return (await blots(world, 'draw("sphere", center = [0, 1, 0], radius = 0.01)\ndraw("sphere", center = [0, -1, 0], radius = 0.01)', red))[0];
  };
  const strip = await ground("ground_length_u = 0.8, ground_length_v = 0.1");
  near((await ground("ground_length_u = 0.4, ground_length_v = 0.1")).count / strip.count, 0.5, 0.05);
  near((await ground("ground_length_u = 0.8, ground_length_v = 0.2")).count / strip.count, 2, 0.15);
  // Seen from (0.55, 0.45, 1), a step along z goes 0.55 times as far across the picture as one along x.
  const turned = await ground("ground_length_u = 0.8, ground_length_v = 0.1, ground_axis_u = [0, 0, 1]");
  near(width(turned) / width(strip), (0.55 * 0.8 + 0.1) / (0.8 + 0.55 * 0.1), 0.05);
});

test("a wheel's rim has its thickness", async () => {
  const parts = `world = ${planar}.World(render = false)
    wheel = ${planar}.OneDOFRollingWheelJoint(radius = 1, rim_diameter = 0.25, color = [1, 0, 0, 1], phi_roll(initial = 0), w_roll(initial = 0))
    body = ${planar}.Body(m = 1, I = 1, render = false)`;
  const [wheel, rim] = await blots(parts, "connect(wheel.frame_a, body.frame_a)", red, `${red} && red < 110`);
  near(rim.count / wheel.count, 1 - 0.75 ** 2, 0.02);
});

test("a spring has its straight ends and its number of points", async () => {
  const spring = async (modifiers) => {
    const parts = `world = ${planar}.World(render = false)
      near = ${planar}.Fixed(r = [-2, 0], render = false)
      far = ${planar}.Fixed(r = [2, 0], render = false)
      spring = ${planar}.Spring(radius = 0.5, num_windings = 2, color = [1, 0, 0, 1], ${modifiers})`;
    // The bar hides the spring's axis, so that only the coil shows.
    const relations = `connect(near.frame_b, spring.frame_a)\nconnect(far.frame_b, spring.frame_b)
      draw("box", size = [4, 0.04], z = 1, color = [0, 0, 1])`;
    const [bar, coil] = await blots(parts, relations, blue, red);
    return coil.count === 0 ? 0 : width(coil) / width(bar);
  };
  near(await spring("end_ratio = 0.1"), 0.8, 0.02);
  near(await spring("end_ratio = 0.3"), 0.4, 0.02);
  assert.equal(await spring("N = 5"), 0, "five points on two turns all lie on the axis");
});

test("a body's highlight has its strength", async () => {
  const highlight = async (strength) => {
    const parts = `world = MultibodyComponents.World(render = false)
      ball = MultibodyComponents.Body(m = 1, radius = 0.5, color = [1, 0, 0, 1], specular_coefficient = ${strength})`;
    return (await blots(parts, "connect(world.frame_b, ball.frame_a)", "green > 100 && red > green + 20"))[0].count;
  };
  assert.ok((await highlight(0)) < 20, "only the blurred edge is so pale");
  assert.ok((await highlight(8)) > 200);
});

test("a frame shows its axes on request, with their length and radius", async () => {
  const axes = (modifiers) => {
    const world = `world = MultibodyComponents.World(render = false, frame_b(${modifiers}))`;
    const corners = [-1, 1].map((side) => `draw("sphere", center = fill(${side}, 3), radius = 0.01, color = [1, 1, 1])`);
    return blots(world, corners.join("\n"), red, green, blue);
  };
  assert.deepEqual((await axes("length = 1")).map(({ count }) => count), [0, 0, 0]);
  const [x, y, z] = await axes("render = true, length = 1, radius = 0.02");
  assert.ok(x.x > y.x && y.x > z.x && y.y > x.y && y.y > z.y, "x points right, y up and z left");
  near(width((await axes("render = true, length = 0.5, radius = 0.02"))[0]) / width(x), 0.5, 0.05);
  near(width((await axes("render = true, length = 1, radius = 0.04"))[1]) / width(y), 2, 0.2);
});
