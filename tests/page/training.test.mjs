import assert from "node:assert/strict";
import { test } from "node:test";
import { reusePage } from "./harness.mjs";

const reachStep = (app, step) =>
  app.page.waitForFunction((least) => Number(document.querySelector("[data-step]")?.dataset.step) >= least, step);

test("the spiral trains, pauses and resets", async (t) => {
  const app = await reusePage(t);
  await app.page.getByLabel("Examples").selectOption("spiral");
  await app.run();
  const [untrained] = await app.result("loss");
  assert.ok(untrained > 0.9, `${untrained}`);

  await app.button("Play").click();
  await reachStep(app, 120);
  await app.button("Pause").click();
  const [trained] = await app.result("loss");
  assert.ok(trained < untrained / 4, `${trained}`);
  const curve = app.page.getByRole("img", { name: "Loss by step" });
  assert.ok((await curve.locator("polyline").getAttribute("points")).split(" ").length > 120);
  assert.equal(await app.page.getByRole("list", { name: "Gradient norms" }).getByRole("listitem").count(), 4);

  await app.button("Reset").click();
  await curve.waitFor({ state: "detached" });
  await app.run();
  assert.deepEqual(await app.result("loss"), [untrained]);
});

test("training stops short of a NaN, where its cause can be found", async (t) => {
  const app = await reusePage(t);
  await app.setScript(`train(s.withOpName("cost").sqrt(s.variable("w", 0.25)), { learningRate: 1 });`);
  await app.button("Play").click();
  assert.match(await app.problemIn("Training"), /not finite/);
  assert.equal(await app.pane("Training").locator(".norms .code").textContent(), "1");
  await app.button("Why is this NaN?").first().click();
  const answer = app.page.getByRole("status", { name: "Why is this NaN?" });
  assert.equal(await answer.locator(".link").first().textContent(), "cost");
});
