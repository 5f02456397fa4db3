import assert from "node:assert/strict";
import { test } from "node:test";
import { reusePage } from "./harness.mjs";

test("the editor completes and explains ops, helpers and globals", async (t) => {
  const app = await reusePage(t);
  const { page } = app;
  await page.locator(".cm-content").getByText("subScope").hover();
  assert.match(await page.locator(".word-doc").textContent(), /^subScope\(name\)Returns a scope nested/);
  for (const [typed, offered] of [
    ["s.matM", "matMul(a, b, { transposeA?"],
    ["graph.addG", "addGradients(ys, xs, options?)"],
    ["s.withOpName('a').minimiz", "minimize(loss, options?)"],
    ["s.whileL", "whileLoop(cond, body, initial)"],
    ["s.cond", "cond(predicate, ifTrue, ifFalse)"],
    ["trai", "train(loss, options?)"],
    ["fee", "feed(output, value, { range? })"],
  ]) {
    await app.setScript("");
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: offered }).first().waitFor();
  }
});

test("a node leads to its line, and the cursor to its nodes", async (t) => {
  const app = await reusePage(t);
  await app.node("model/h").click();
  assert.match(await app.page.locator(".origin-line").textContent(), /^const h =/);
  await app.button("Go to line 8").click();
  await app.page.keyboard.press("ArrowDown");
  await app.page.locator('.at-cursor[data-node="model/y"]').waitFor();
  assert.equal(await app.page.locator(".at-cursor[data-node]").count(), 1);
});

test("the palette writes a line from the keyboard alone, and explains a refusal", async (t) => {
  const app = await reusePage(t);
  const { keyboard } = app.page;
  async function add(query, ...answers) {
    await keyboard.press("ControlOrMeta+k");
    await app.page.getByLabel("Search ops").fill(query);
    for (const [index, answer] of answers.entries()) {
      await keyboard.press(index === 0 ? "Enter" : "Tab");
      await keyboard.insertText(answer);
    }
    await keyboard.press("Enter");
  }
  await add("mul", "model/y", "2", "twice");
  await app.node("twice").waitFor();
  await add("add_n", "x, twice", "total");
  await app.node("total").waitFor();
  const script = await app.script();
  assert.match(script, /const twice = s\.withOpName\("twice"\)\.mul\(y, 2\);\n.*\.addN\(\[x, twice\]\);/);

  await add("matmul", "x", "nowhere");
  assert.match(await app.page.getByRole("dialog").getByRole("alert").textContent(), /Cannot read "nowhere" for b/);
  await keyboard.press("Escape");
  assert.equal(await app.script(), script);
});
