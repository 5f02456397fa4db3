import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { GradscopeError, Graph, init, Session } from "../../dist/index.js";

await init();

export const names = (items) => items.map(({ name }) => name);

/** A tensor with its elements in a plain array, for comparing. */
export const plain = ({ dtype, shape, data }) => ({ dtype, shape, data: [...data] });

export function evaluate(graph, fetch, feeds) {
  const session = new Session(graph);
  try {
    return plain(session.run([fetch], feeds)[0]);
  } finally {
    session.dispose();
  }
}

/** A new graph, its root scope, and a float32 placeholder named x. */
export function withX(shape = [], options) {
  const graph = new Graph(options);
  return { graph, s: graph.root, x: graph.root.withOpName("x").placeholder("float32", shape) };
}

export function assertRefused(action, message, code = "INVALID_ARGUMENT") {
  assert.throws(action, (error) => {
    assert.ok(error instanceof GradscopeError, `expected a GradscopeError, got ${error.stack}`);
    assert.match(error.message, message);
    assert.equal(error.code, code, error.message);
    return true;
  });
}

/** A repeatable source of test cases. */
export function randomSource(seed) {
  let state = seed;
  const fraction = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const below = (end) => Math.floor(fraction() * end);
  return { fraction, below, pick: (items) => items[below(items.length)] };
}

/** A tensor of small whole numbers, whose sums and products are exact. */
export function wholeNumbers({ below }, shape, dtype = "float32") {
  return { dtype, shape, data: Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () => below(7) - 3) };
}

/** The elements of each result, in plain arrays. */
export const numbers = (results) => results.map(({ data }) => [...data]);

/** `got` is a tensor or an array. */
export function assertNear(got, wanted, tolerance = 1e-4) {
  const data = got.data ?? got;
  assert.equal(data.length, wanted.length);
  for (const [i, want] of wanted.entries()) {
    assert.ok(Math.abs(data[i] - want) <= tolerance * (0.1 + Math.abs(want)), `got ${data}, want ${wanted}`);
  }
}

/** Applies `step` to the values `count` times, in a loop. It gets a scope, the values, and then the trip. */
export const repeat = (s, count, values, step) =>
  s
    .whileLoop(
      (b, i) => b.less(i, count),
      (b, i, ...rest) => [b.add(i, 1), ...[step(b, ...rest, i)].flat()],
      [s.constant(0, "int32"), ...values],
    )
    .slice(1);

export const everyNode = (nodes) =>
  nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => everyNode(body.nodes))]);

/** A session whose variables have their initial values. */
export function initialized(graph, options) {
  const session = new Session(graph, options);
  graph.scratch(() => session.run([], {}, { targets: graph.root.initializeVariables() }));
  return session;
}

/** The files of a folder under fixtures/, as `openModel` takes them. */
export function fixtureFiles(name) {
  const folder = fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path))]));
}

export async function assertRejected(promise, message, code = "INVALID_ARGUMENT") {
  const error = await promise.then(
    () => assert.fail("expected a refusal"),
    (reason) => reason,
  );
  assertRefused(
    () => {
      throw error;
    },
    message,
    code,
  );
}
