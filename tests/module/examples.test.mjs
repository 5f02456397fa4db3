import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

function linesOf(example) {
  const file = fileURLToPath(new URL(`../../examples/${example}`, import.meta.url));
  return execFileSync(process.execPath, [file], { encoding: "utf8" }).trim().split("\n");
}

test("the spiral classifier learns", () => {
  const accuracies = linesOf("spiral.mjs").map((line) => Number(line.match(/accuracy ([\d.]+)%/)[1]));
  assert.ok(accuracies[0] < 60 && accuracies.at(-1) > 97, `${accuracies}`);
});

test("the embedding learns through a scatter", () => {
  const [first, ...steps] = linesOf("embedding.mjs");
  assert.match(first, /ScatterNd/);
  const losses = steps.map((line) => Number(line.split("loss ")[1]));
  assert.ok(losses.at(-1) < losses[0] / 100, `${losses}`);
});
