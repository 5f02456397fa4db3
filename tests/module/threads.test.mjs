import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, init, Session } from "../../dist/index.js";
import { randomSource } from "./support.mjs";

test("threads give the same bits as one, for every transpose, and really take part", async (t) => {
  const { fraction } = randomSource(3);
  const graph = new Graph();
  const s = graph.root;
  const square = s.placeholder("float32", [333, 333]);
  const feeds = [[square, { dtype: "float32", shape: [333, 333], data: new Float32Array(333 * 333).map(fraction) }]];
  const flags = [false, true];
  const products = flags.flatMap((transposeA) =>
    flags.map((transposeB) => s.matMul(square, s.sin(square), { transposeA, transposeB })),
  );
  const session = new Session(graph);
  const alone = session.run(products, feeds);

  await init({ threads: 3 });
  const wakings = t.mock.method(Atomics, "notify");
  assert.deepEqual(session.run(products, feeds), alone);
  assert.equal(wakings.mock.callCount(), 2 * products.length);
});
