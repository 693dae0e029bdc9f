// The pages of `couplet doc`, as a browser reads them.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { Browser, couplet, folder, read, write } from "./browser.mjs";

const browser = new Browser();
after(() => browser.close());

function boxes(page, selector) {
  return page.run((query) => Array.from(document.querySelectorAll(query), (found) => found.getBoundingClientRect().toJSON()), selector);
}

test("the bundled site has no broken link, and the Power page leads to an example's diagram", async () => {
  couplet("doc");
  const names = new Set(fs.readdirSync(path.join(folder, "site")));
  for (const name of names) {
    assert.doesNotMatch(read(`site/${name}`), /could not be merged/, name);
    for (const [, target] of read(`site/${name}`).matchAll(/href="([^"#:]+)["#]/g)) assert.ok(names.has(target), `${name}: ${target}`);
  }
  await browser.visit("site/MultibodyComponents.PlanarMechanics.Power.html", async (page) => {
    const chapters = ["Usage", "Parameters", "Connectors", "Behavior", "Source", "Flattened source", "Test cases", "Related"];
    assert.deepEqual(await page.texts("h2"), chapters);
    assert.deepEqual(await page.texts("#connectors td:first-child"), ["frame_a", "frame_b", "power"]);
    assert.equal((await page.texts("#behavior .equals")).length, 7);
    const [above, below] = await boxes(page, "#behavior mfrac > *");
    assert.ok(above.bottom <= below.top, "a derivative is set as a fraction");
    assert.match((await page.texts("#flattened-source"))[0], /frame_a = Frame2D\(\)/);

    await page.load(() => page.run(() => document.querySelector("#related a[href='Pendulum.html']").click()));
    assert.deepEqual(await page.texts(".diagram .name"), ["world", "hinge", "rod", "sensor", "bob"]);
    const parts = await boxes(page, ".diagram .box");
    for (let at = 1; at < parts.length; ++at) assert.ok(parts[at - 1].right < parts[at].left, "a chain runs to the right");
    assert.equal((await page.texts(".diagram .wire")).length, 4);
  });
});

test("a diagram follows its placements, and formulas and tables in a description are set", async () => {
  const at = (x, y) => JSON.stringify({ Dyad: { placement: { diagram: { x1: x, y1: y, x2: x + 100, y2: y + 100 } } } });
  write("placed.dyad", `"""
    Halves: $\\\\frac{u}{2}$, for $5 or $6, at 2*pi*f.

    | In | Out |
    | -- | --- |
    | 1  | 0.5 |
    """
    component Placed
      source = BlockComponents.Sources.Constant(k = 1) ${at(400, 200)}
      gain = BlockComponents.Math.Gain(k = 0.5) ${at(0, 0)}
    relations
      connect(source.y, gain.u)
    end`);
  couplet("doc", "placed.dyad", "-o", "placed");
  await browser.visit("placed/Placed.html", async (page) => {
    const [source, gain] = await boxes(page, ".diagram .box");
    assert.deepEqual([source.x - gain.x, source.y - gain.y].map((step) => Math.round((10 * step) / gain.width)), [40, 20]);
    assert.deepEqual(await page.texts(".description mfrac"), ["u2"]);
    assert.match((await page.texts(".description p"))[0], /for \$5 or \$6, at 2\*pi\*f\./);
    assert.deepEqual(await page.texts(".description td"), ["1", "0.5"]);
  });
});

test("a user's text stays text", async () => {
  const text = "=1+1 </script><script>alert(1)</script> <img src=x> \"a\" 'b'";
  const quoted = JSON.stringify(text);
  write("<b>/odd.dyad", `${quoted}
    component Odd
      "[link](javascript:alert(1)) ![picture](picture.png)"
      parameter k::Real(units = ${quoted}) = 1
      gain = BlockComponents.Math.Gain(k = k)
    relations
      assert(k > 0, ${quoted})
    metadata {"Dyad": {"tests": {${quoted}: {"stop": 1}}}}
    end`);
  couplet("doc", "<b>", "-o", "odd");
  for (const name of ["index", "all", "Odd"]) {
    await browser.visit(`odd/${name}.html`, async (page) => {
      assert.deepEqual(await page.texts("script, img, nav b, [href^=javascript]"), []);
      assert.ok((await page.texts("main"))[0].includes(text), name);
      if (name !== "Odd") return;
      for (const place of [".description p", "#parameters td:nth-child(4)", "#behavior q", "#test-cases td:first-child"]) {
        assert.deepEqual(await page.texts(place), [text], place);
      }
    });
  }
});

test("a later run removes only its own outdated pages, and replaces no file of the user's", () => {
  write("one.dyad", "component First end");
  write("kept/notes.html", "mine");
  couplet("doc", "one.dyad", "-o", "kept");
  assert.match(read("kept/First.html"), /First/);
  write("one.dyad", "component Second end");
  couplet("doc", "one.dyad", "-o", "kept");
  assert.throws(() => read("kept/First.html"));
  write("one.dyad", "component notes end");
  assert.throws(() => couplet("doc", "one.dyad", "-o", "kept"), { status: 1, stderr: /notes.html` is in the way.*\[cannot-write\]/ });
  assert.equal(read("kept/notes.html"), "mine");
});
