// Reports as a user meets them. What a page shows is compared with closed forms, or with the CSV of the same run.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { Browser, couplet, read, root, write } from "./browser.mjs";
import { blot, near } from "./measure.mjs";

const browser = new Browser();
after(() => browser.close());

const [orange, blue] = ["red > 1.25 * blue + 40 && green > 1.3 * blue && green > 0.5 * red", "blue > red + 60"];

const number = (text) => parseFloat(text.replace(/−/g, "-"));
const example = (name) => path.join(root, "examples", name);

/** Writes run.html, and returns a function from a time to the values in the nearest row of the same run. */
function simulate(...words) {
  couplet("simulate", ...words, "-o", "run.html", "-o", "run.json");
  const { columns, rows } = JSON.parse(read("run.json"));
  return (time) => {
    const row = rows.reduce((best, other) => (Math.abs(other[0] - time) < Math.abs(best[0] - time) ? other : best));
    return Object.fromEntries(columns.map((name, at) => [name, row[at]]));
  };
}

function visit(use, name = "run.html") {
  return browser.visit(name, async (page) => {
    await use(page);
    assert.equal(page.files.length, 1, "the page reads no other file");
  });
}

async function clock(page) {
  return number((await page.texts(".clock"))[0]);
}

async function scrub(page, share) {
  await page.click(".track input", share);
  return clock(page);
}

async function pick(page, name) {
  await page.type(".tree input", name);
  await page.click(".tree .row");
}

async function readings(page) {
  const values = await page.texts(".plot .reading");
  return Object.fromEntries((await page.texts(".plot .name")).map((name, at) => [name, number(values[at])]));
}

test("the jack is drawn where it is in its cup", async () => {
  const at = simulate(example("jack_in_cup.dyad"), "--stop", "2");
  await visit(async (page) => {
    await pick(page, "impacts");
    for (const share of [0.2, 0.55, 0.9]) {
      const row = at(await scrub(page, share));
      assert.equal((await readings(page)).impacts, row.impacts);
      const [cup, points] = [await blot(page, ".stage canvas", blue), await blot(page, ".stage canvas", orange)];
      const metre = (cup.right - cup.left) / (1.2 * (Math.abs(Math.cos(row.theta1)) + Math.abs(Math.sin(row.theta1))));
      near(cup.count / metre ** 2, 1.2 ** 2 - 1, 0.06);
      near((points.x - cup.x) / metre, row.x2 - row.x1, 0.03);
      near((points.y - cup.y) / metre, row.y2 - row.y1, 0.03);
    }
    await page.click("[aria-label='Previous event']");
    assert.match((await page.texts(".event"))[0], /^impact in contacts\[\d,\d\] at /);
  });
});

test("the rod hangs from the disk and goes round with it", async () => {
  const at = simulate(example("disk_and_rod.dyad"), "DiskAndRod", "--stop", "3");
  await visit(async (page) => {
    await pick(page, "N2");
    // At these times the disk hides no part of the rod.
    for (const share of [0.02, 0.1, 0.68, 0.9]) {
      const row = at(await scrub(page, share));
      near((await readings(page)).N2, row.N2, 1e-4);
      const lightBlue = `${blue} && green > red + 25`; // unlike the arrow of gravity
      const [disk, rod] = [await blot(page, ".stage canvas", orange), await blot(page, ".stage canvas", lightBlue)];
      assert.ok(disk.count > 5000 && rod.count > 300 && rod.y < disk.y);
      // The view turns the model's -z up about x, and looks from (0.55, 0.45, 1). Perspective blurs this.
      const middle = (axis) => (row[`rod.frame_a.r_0[${axis}]`] + row[`rod.frame_b.r_0[${axis}]`]) / 2;
      const across = (middle(1) - 0.55 * middle(2)) / Math.hypot(1, 0.55);
      near((rod.x - disk.x) / (disk.right - disk.left), across, 0.15);
    }
  });
});

test("the ball rolls along its platform, and the plots follow the pointer, zoom and play", async () => {
  const at = simulate(example("ball_on_platform.dyad"), "RollingBallOnPlatformLoop", "--stop", "4", "--var", "T_x", "--var", "x", "--var", "theta");
  await visit(async (page) => {
    assert.deepEqual(await page.texts(".plot .unit"), ["N·m", "m", "rad"]);
    await pick(page, "T_x");
    assert.deepEqual(await page.texts(".plot .name"), ["x", "theta"]);
    const first = await blot(page, ".stage canvas", orange);
    const metre = Math.sqrt(first.count / Math.PI) / 0.0105;
    const row = at(await scrub(page, 0.25));
    const ball = await blot(page, ".stage canvas", orange);
    near((ball.x - first.x) / metre, row.x * Math.cos(row.theta) + 0.0605 * Math.sin(row.theta) - 0.05, 0.004);
    assert.ok((await blot(page, ".chart canvas", "true")).count > 100, "a curve is drawn");

    await page.drag(".chart", 0.5, 0.75);
    await page.point(".chart", 0.15);
    const time = await clock(page);
    assert.ok(time > 1.5 && time < 2.2, `the zoomed plot begins near ${time}`);
    near((await readings(page)).theta, at(time).theta, 1e-6);

    await page.click(".play");
    const before = await clock(page);
    await page.settle();
    assert.notEqual(await clock(page), before);
  });
});

test("a user's text stays text", async () => {
  const text = "</script><script>document.title = 1</script><!-- <img src=x> \"a\" 'b' &amp; =1+1";
  const quoted = JSON.stringify(text);
  write("odd.dyad", `${quoted}
    component Odd
      ${quoted}
      parameter k::Real(units = ${quoted}) = 1
      ${quoted}
      variable x::Real(units = ${quoted}) = time
    end`);
  simulate("odd.dyad");
  await visit(async (page) => {
    assert.equal(await page.run(() => document.title), "Odd");
    for (const place of [".summary", ".plot .unit", ".plot .remark", ".row .unit", "dialog td span"]) {
      assert.deepEqual(await page.texts(place), [text], place);
    }
  });
});

test("a large report has few elements, and says what it left out", async () => {
  write("many.dyad", `component Many
      structural parameter n::Integer = 10000
      variable x::Real[n] = [sin(time + i) for i in 1:n]
    end`);
  couplet("simulate", "many.dyad", "--points", "1001", "-o", "run.html");
  await visit(async (page) => {
    assert.match((await page.texts(".note"))[0], /one row in 2 of the 1001/);
    await page.type(".tree input", "x");
    assert.deepEqual(await page.texts(".tree .status"), ["10,000 variables found"]);
    assert.ok((await page.run(() => document.querySelectorAll("*").length)) < 1000);
    await pick(page, "x[9876]");
    const time = await scrub(page, 0.5);
    near((await readings(page))["x[9876]"], Math.sin(time + 9876), 1e-5);
  });
});

test("a failed run leaves a report with its reason, in which a decay keeps its digits", async () => {
  write("fails.dyad", `component Fails
      variable x::Real = exp(-60 * time)
    relations
      assert(time < 0.501, "too late")
    end`);
  assert.throws(() => couplet("simulate", "fails.dyad", "-o", "fails.html"), { status: 3, stderr: /\[assertion\]/ });
  assert.throws(() => read("fails.html"));
  await visit(async (page) => {
    assert.match((await page.texts(".note"))[0], /end at time 0\.5: .*too late/);
    const time = await scrub(page, 0.9);
    near((await readings(page)).x / Math.exp(-60 * time), 1, 1e-5);
  }, "fails.partial.html");
});

test("a linear model shows its poles and its gain, and a sweep its runs", async () => {
  write("lag.dyad", "component Lag\n  parameter k::Real = 4\n  u = RealInput()\n  variable x::Real = initial 1\nrelations\n  der(x) = u - k * x\nend\n");
  couplet("linearize", "lag.dyad", "-o", "linear.html");
  await visit(async (page) => {
    assert.equal(number((await page.texts(".poles td"))[0]), -4);
    assert.ok((await blot(page, ".gain canvas", blue)).count > 50, "a curve is drawn");
    for (const plot of ["step", "nyquist"]) assert.ok((await blot(page, `.${plot} canvas`, blue)).count > 50, plot);
  }, "linear.html");

  // The loop 0.5 / (z - 1) has a gain margin of 4, and its closed loop a pole at 0.5.
  const loop = "der(x) = u\n  u = held\n  drive: analysis_point(held, u)\n  when sample(0, 0.1)\n    held = -5 * x\n  end";
  write("loop.dyad", `component Loop\n  variable x::Real = initial 0\n  variable held::Real = initial 0\n  variable u::Real\nrelations\n  ${loop}\nend\n`);
  couplet("margins", "loop.dyad", "-o", "loop.html");
  await visit(async (page) => {
    assert.equal(number((await page.texts(".figures td"))[1]), 4);
    assert.equal(number((await page.texts(".poles td"))[0]), 0.5);
    assert.deepEqual(await page.texts(".map .remark"), ["stable: all inside the unit circle"]);
    await page.run(() => Object.assign(document.querySelector(".views select"), { selectedIndex: 1 }).dispatchEvent(new Event("change")));
    assert.deepEqual(await page.texts(".step h2"), ["Step"]);
  }, "loop.html");

  couplet("sweep", "lag.dyad", "--set", "u=0", "--vary", "k=1,2,3", "--var", "x", "-o", "sweep.html");
  await visit(async (page) => {
    const cells = (await page.texts(".runs td")).map(number);
    for (const k of [1, 2, 3]) assert.ok(cells.some((cell) => Math.abs(cell - Math.exp(-k)) < 1e-3), `${k}: ${cells}`);
  }, "sweep.html");
});

test("a comparison shows both files and their difference", async () => {
  write("result.csv", "time,x\n0,0\n1,10\n2,23\n");
  write("measured.csv", "time,x\n0,0\n1,10\n2,20\n");
  couplet("compare", "result.csv", "measured.csv", "--rtol", "0", "--atol", "4", "-o", "compare.html");
  await visit(async (page) => {
    assert.deepEqual(await page.texts(".runs td"), ["1", "result.csv", "23", "3", "2", "measured.csv", "20", "0"]);
    assert.deepEqual(await page.texts(".remark"), ["allowed: from 16 to 24", "allowed: from −4 to 4"]);
  }, "compare.html");
});

test("a fit shows its values, the data with the model, and the residuals", async () => {
  const ranges = [1, 2, 3, 4, 5].map((at) => `--fit=k${at}=0:1`);
  couplet("fit", example("pinene.dyad"), "--data", example("pinene.csv"), ...ranges, "-o", "fit.html");
  await visit(async (page) => {
    assert.ok(Math.abs(number((await page.texts(".estimates td"))[1]) - 5.926e-5) < 1e-8);
    assert.deepEqual(await page.texts(".curves h2"), ["pinene", "dipentene", "alloocimene", "pyronene", "dimer"]);
    assert.ok((await blot(page, ".curves canvas", blue)).count > 50, "the model is drawn");
    for (const plot of [".curves", ".residuals"]) assert.ok((await blot(page, `${plot} canvas`, orange)).count > 50, plot);
  }, "fit.html");
});
