// Finding one's way in the drawing: search, related nodes, hiding, keys, parts and export.
import assert from "node:assert/strict";
import { test } from "node:test";
import { reusePage } from "./harness.mjs";

const marked = (app, mark) =>
  app.page
    .locator(`.drawing .${mark}`)
    .evaluateAll((boxes) => boxes.map(({ dataset }) => dataset.node ?? dataset.box).sort());

const untilSelected = (app, name) => app.node(name).and(app.page.locator(".selected")).waitFor();

async function find(app, text) {
  const field = app.page.getByRole("combobox", { name: "Find a node" });
  await field.fill(text);
  await field.press("Enter");
}

const SCRIPT = `const x = s.withOpName("x").placeholder("float32", [2]);
const model = s.subScope("model");
const h = model.withOpName("h").tanh(x);
const y = model.withDevice("/cpu:0").colocateWith(x).withControlDependencies([x]).withOpName("y").mul(h, 7);
graph.addGradients(y, x, { scope: "back" });`;

test("forward and gradient nodes light each other, and a gradient scope is listed and hides", async (t) => {
  const app = await reusePage(t);
  await app.setScript(SCRIPT);
  await app.node("back/TanhGrad").click();
  assert.deepEqual(await marked(app, "related"), ["model/h"]);
  assert.match(await app.pane("Inspector").innerText(), /Serves\s+∂\(model\/y\)\/∂x\s+Result\s+∂\(model\/y\)\/∂x/);
  await app.node("model/y").click();
  await app.pane("Inspector").getByText("Colocation").waitFor();
  assert.match(await app.pane("Inspector").innerText(), /Runs after\s+x\s+Device\s+\/cpu:0\s+Colocation\s+x/);
  assert.equal(await app.node("model/Const").locator(".label").textContent(), "7");
  await app.node("model/h").click();
  assert.deepEqual(await marked(app, "related"), ["back/TanhGrad"]);

  await app.group("back").click();
  await app.node("back/TanhGrad").waitFor({ state: "detached" });
  await app.group("back").hover();
  assert.deepEqual(await marked(app, "related"), ["back/", "model/h", "model/y"]);

  await app.page.getByLabel("Show back").uncheck();
  await app.group("back").waitFor({ state: "detached" });
  await app.tab("Gradients");
  const calls = app.pane("What each call added");
  await calls.getByText("back", { exact: true }).click();
  await calls.getByRole("button", { name: "back/OnesLike" }).click();
  await untilSelected(app, "back/OnesLike");
  assert.ok(await app.page.getByLabel("Show back").isChecked());
});

test("edges show shapes, a control edge is dashed, and a folded scope shows the NaN inside it", async (t) => {
  const app = await reusePage(t);
  await app.setScript(`${SCRIPT}\nfeed(x, [1, NaN]);\nmodel.withOpName("after").withControlDependencies([h]).noOp();`);
  await app.node("model/after").waitFor();
  assert.deepEqual([...new Set(await app.page.locator(".edge-label").allTextContents())], ["[2]"]);
  const shaft = app.page.locator(".edge.dashed .shaft").first();
  assert.notEqual(await shaft.evaluate((path) => getComputedStyle(path).strokeDasharray), "none");

  await app.group("model").click();
  await app.run();
  await app.page.locator('.non-finite[data-box="model/"]').waitFor();
});

test("search and the keyboard lead from node to node", async (t) => {
  const app = await reusePage(t);
  const { keyboard } = app.page;
  await find(app, "no such thing");
  await app.page.getByText("No node has that name or op.").waitFor();
  await find(app, "SQUARE");
  await untilSelected(app, "model/h");
  assert.deepEqual(await marked(app, "found"), ["model/h", "model/y"]);
  await keyboard.press("Enter");
  await untilSelected(app, "model/y");

  assert.equal(await app.page.locator('.drawing [tabindex="0"]').count(), 1);
  await app.node("model/y").press("ArrowUp");
  await untilSelected(app, "model/h");
  await keyboard.press("Backspace");
  await app.node("model/h").waitFor({ state: "detached" });
  await keyboard.press("Enter");
  await app.node("model/h").waitFor();
});

test("a huge scope folds into parts, and its gradients by forward scope", async (t) => {
  const app = await reusePage(t);
  await app.setScript(`const x = s.withOpName("x").placeholder("float32", []);
let h = x;
for (const layer of [s.subScope("a"), s.subScope("b")]) for (let i = 0; i < 30; i++) h = layer.tanh(h);
graph.addGradients(h, x);
for (let i = 0; i < 3000; i++) h = s.neg(h);`);
  await app.group("part 50").waitFor();
  await find(app, "Neg_2345:0");
  await untilSelected(app, "Neg_2345");
  const [node, pane] = [await app.node("Neg_2345").boundingBox(), await app.pane("View").boundingBox()];
  assert.ok(node.height > 20 && node.y > pane.y && node.y < pane.y + pane.height, "visible and legible");

  await find(app, "gradients/TanhGrad_40");
  await untilSelected(app, "gradients/TanhGrad_40");
  assert.equal(await app.group("gradients/for a").getAttribute("aria-expanded"), "true");
  assert.equal(await app.group("gradients/for b").getAttribute("aria-expanded"), "false");
  assert.ok((await app.drawnNames()).includes("gradients/TanhGrad_40"));
});

test("an edit leaves the node in view where it was", async (t) => {
  const app = await reusePage(t);
  await app.setScript(SCRIPT);
  await app.node("back/TanhGrad").waitFor();
  await app.node("model/h").click();
  await app.button("Zoom out").click();
  const before = await app.node("model/h").boundingBox();
  await app.setScript(`${SCRIPT}\nfor (let i = 0; i < 45; i++) model.neg(x);`);
  await app.node("model/Neg_44").waitFor();
  const after = await app.node("model/h").boundingBox();
  assert.ok(Math.hypot(after.x - before.x, after.y - before.y) < 1);
});

test("the drawing exports as a self-contained SVG, with names as text, and as a PNG", async (t) => {
  const app = await reusePage(t);
  const name = "<script>a&b<b>";
  await app.openFile("odd.pbtxt", `node { name: "${name}" op: "NoOp" } node { name: "bell\\007" op: "NoOp" }`);
  await app.node(name).waitFor();

  const svg = String(await app.export("SVG"));
  assert.doesNotMatch(svg, /var\(|class=|href|url\(|color\(/);
  const { tags, texts, width } = await app.page.evaluate((text) => {
    const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
    return {
      tags: [...new Set([...root.querySelectorAll("*")].map(({ localName }) => localName))].sort(),
      texts: [...root.querySelectorAll("tspan")].map(({ textContent }) => textContent),
      width: Number(root.getAttribute("width")),
    };
  }, svg);
  assert.deepEqual(tags, ["g", "rect", "text", "title", "tspan"]);
  assert.deepEqual(texts, [name, "bell\ufffd"]);

  const png = await app.export("PNG");
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  assert.equal(png.readUInt32BE(16), 2 * width);
});
