import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { openPage } from "./harness.mjs";

async function seriousFindings(page) {
  const { violations } = await page.evaluate("axe.run({ iframes: false, resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
}

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 360],
]) {
  test(`${colorScheme} and ${width} px wide, the page fits and axe finds nothing serious`, async (t) => {
    const app = await openPage(t, { colorScheme, viewport: { width, height: 800 } });
    const { page } = app;
    await page.evaluate(axe.source);
    await app.node("model/h").click();
    await app.run();
    await app.result("/∂x");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    const findings = await seriousFindings(page);
    for (const dialog of ["Add op", "Sketches", "Share"]) {
      await app.button(dialog).click();
      findings.push(...(await seriousFindings(page)));
      await page.keyboard.press("Escape");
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
