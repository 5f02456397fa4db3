import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, evaluate, plain, randomSource } from "./support.mjs";

const graph = new Graph();
const s = graph.root;
const constantOf = (...args) => evaluate(graph, s.constant(...args));

const random = randomSource(2);
const MAKERS = {
  float32: (size) => Float32Array.from({ length: size }, () => random.pick([-0, Number.NaN, random.fraction()])),
  float64: (size) => Float64Array.from({ length: size }, () => random.pick([-Infinity, random.fraction()])),
  int32: (size) => Int32Array.from({ length: size }, () => random.below(2 ** 32)),
  int64: (size) => BigInt64Array.from({ length: size }, () => BigInt(random.below(2 ** 32)) * (2n ** 32n + 1n)),
  bool: (size) => Uint8Array.from({ length: size }, () => random.below(2)),
  string: (size) => Array.from({ length: size }, () => random.pick(["", "a\0b", "\uFEFFé", "🙂".repeat(20)])),
};

for (const [dtype, make] of Object.entries(MAKERS)) {
  test(`random ${dtype} tensors come back unchanged, as constants and as feeds`, () => {
    const fed = s.placeholder(dtype);
    const session = new Session(graph);
    for (let i = 0; i < 40; i++) {
      const shape = Array.from({ length: random.below(4) }, () => random.below(4));
      const tensor = { dtype, shape, data: make(shape.reduce((a, b) => a * b, 1)) };
      const fetches = [s.constant(tensor), s.identity(fed)];
      assert.deepEqual(session.run(fetches, { [fed]: tensor }), [tensor, tensor]);
      assert.deepEqual(session.run([fed], [[fed, plain(tensor)]]), [tensor]);
    }
  });
}

test("nested arrays, typed arrays and lone values are tensors", () => {
  assert.deepEqual(constantOf([[1], Float64Array.of(2)]), { dtype: "float32", shape: [2, 1], data: [1, 2] });
  assert.deepEqual(constantOf(Int32Array.of(1, 2, 3).subarray(1)), { dtype: "int32", shape: [2], data: [2, 3] });
  assert.deepEqual(constantOf([[], []]), { dtype: "float32", shape: [2, 0], data: [] });
  assert.deepEqual(constantOf([true, false]), { dtype: "bool", shape: [2], data: [1, 0] });
  assert.deepEqual(constantOf("x"), { dtype: "string", shape: [], data: ["x"] });
  assert.deepEqual(constantOf({ dtype: "bool", shape: [1], data: Uint8Array.of(7) }).data, [1]);
});

test("a tensor from another realm is a tensor", () => {
  const tensor = runInNewContext('({ dtype: "float32", shape: [1], data: Float32Array.of(5) })');
  assert.deepEqual(constantOf(tensor).data, [5]);
});

test("a malformed tensor is refused with the place of the fault", () => {
  for (const [value, message] of [
    [[[1, 2], [3]], /ragged: \[1\] is an array of 1, but should be an array of 2/],
    [[1, [2]], /ragged: \[1\]/],
    [[[1, "2"]], /mixes kinds of element: \[0\]\[1\] is "2"/],
    [new Array(2), /undefined/],
    [null, /found null/],
    [{ dtype: "float32", shape: [2, 2], data: new Float32Array(3) }, /holds 4 elements, but data has 3/],
    [{ dtype: "float32", shape: [1], data: new Int32Array(1) }, /Float32Array.*not an Int32Array/],
    [{ dtype: "float32", shape: [-1], data: [] }, /whole number/],
    [{ dtype: "float32", shape: [1], data: [[1]] }, /flat/],
    [{ dtype: "int32", shape: [1], data: [0.5] }, /0\.5/],
    [{ dtype: "toString", shape: [], data: [1] }, /dtype must be one of/],
    [{ dtype: "float32", data: [1] }, /shape must be an array/],
  ]) {
    assertRefused(() => s.constant(value), message);
  }
});

test("an endless or enormous array is refused before it is read", () => {
  const endless = [];
  endless.push(endless);
  const row = new Array(100_000).fill(0);
  for (const value of [endless, row.map(() => row)]) {
    assertRefused(() => s.constant(value), /at most/, "RESOURCE_EXHAUSTED");
  }
  assertRefused(() => evaluate(graph, s.fill([2 ** 20, 2 ** 20], 1)), /Fill/, "RESOURCE_EXHAUSTED");
});
