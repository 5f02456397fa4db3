import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, evaluate, withX } from "./support.mjs";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function sessionHolding(megabytes) {
  const graph = new Graph();
  const s = graph.root;
  const v = s.varHandleOp("float32", [megabytes * 2 ** 18]);
  const session = new Session(graph);
  try {
    session.run([], {}, { targets: [s.assignVariableOp(v, s.fill([megabytes * 2 ** 18], s.constant(1)))] });
  } catch (error) {
    session.dispose();
    throw error;
  } finally {
    graph.dispose();
  }
  return session;
}

test("results outlast the growth of the wasm's memory, and a repeated run follows it", () => {
  const { graph, s, x } = withX();
  const y = s.square(x);
  const session = new Session(graph);
  const [early] = session.run([y], { x: 3 });
  sessionHolding(128).dispose();
  assert.deepEqual([early.data[0], session.run([y], { x: 4 })[0].data[0]], [9, 16]);
});

test("a forgotten graph is collected, but not while a session needs it", async () => {
  const { forgotten, session } = (() => {
    const { graph, s, x } = withX();
    s.square(x);
    return { forgotten: new WeakRef(withX().x.node), session: new Session(graph) };
  })();
  for (let i = 0; i < 3; i++) {
    await setImmediate();
    collectGarbage();
  }
  assert.equal(forgotten.deref(), undefined);
  assert.equal(session.run(["Square"], { x: 3 })[0].data[0], 9);
});

test("addresses past 2 GB work, and running out of memory is an error that can be recovered from", () => {
  const sessions = [sessionHolding(1000), sessionHolding(1000), sessionHolding(1000)];
  const { graph, s, x } = withX(null);
  const data = new Float32Array(2 ** 26).fill(2);
  const [negated] = new Session(graph).run([s.neg(x)], { x: data });
  assert.deepEqual([negated.data[0], negated.data.at(-1)], [-2, -2]);
  assertRefused(() => sessions.push(sessionHolding(1000), sessionHolding(1000)), /memory/, "RESOURCE_EXHAUSTED");
  for (const session of sessions) session.dispose();
  assert.deepEqual(evaluate(graph, s.square(x), { x: 3 }).data, [9]);
});
