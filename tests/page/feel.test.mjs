import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { openPage } from "./harness.mjs";

async function seriousFindings(page) {
  const { violations } = await page.evaluate("axe.run({ iframes: false, resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id}: ${target}: ${failureSummary}`));
}

/** For an example that has been run, the way to the panels that it is there to show. */
const PANELS = {
  async matmul(app) {
    await app.result("/∂a");
    await app.button("Step forward").click();
    await app.button("Heat map").click();
    await app.button("Check gradients").click();
    await app.page.getByRole("status", { name: "Gradient check" }).waitFor();
  },
  async "select-nan"(app) {
    await app.button("Why is this NaN?").click();
    await app.page.getByRole("status", { name: "Why is this NaN?" }).waitFor();
  },
  async "scatter-mistake"(app) {
    await app.problemIn("Values");
    await app.node("table").click();
    await app.pane("Inspector").locator("svg").waitFor();
  },
  async embedding(app) {
    await app.button("Play").click();
    await app.page.getByRole("img", { name: "Loss by step" }).waitFor();
    await app.button("Pause").click();
  },
};

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 360],
]) {
  test(`${colorScheme} and ${width} px wide, the page fits and axe finds nothing serious`, async (t) => {
    const app = await openPage(t, { colorScheme, reducedMotion: "reduce", viewport: { width, height: 800 } });
    const { page } = app;
    await page.evaluate(axe.source);
    await app.node("model/h").click();
    await app.run();
    assert.deepEqual(await app.result("/∂x"), [108]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    const findings = await seriousFindings(page);
    for (const dialog of ["Add op", "Sketches", "Share"]) {
      await app.button(dialog).click();
      findings.push(...(await seriousFindings(page)));
      await page.keyboard.press("Escape");
    }
    for (const [example, visit] of Object.entries(PANELS)) {
      await app.openExample(example);
      await app.run();
      await visit(app);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, example);
      findings.push(...(await seriousFindings(page)));
    }
    assert.deepEqual(findings, []);
  });
}

test("the chosen theme outlasts a reload", async (t) => {
  const app = await openPage(t, { colorScheme: "light" });
  const background = () => app.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await app.button("Switch to the dark theme").click();
  await app.page.reload();
  assert.notEqual(await background(), light);
  await app.button("Switch to the light theme").click();
  assert.equal(await background(), light);
});
