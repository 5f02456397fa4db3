import assert from "node:assert/strict";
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
