import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, names, plain } from "./support.mjs";

/** The loss Σ (w − [1, −2])², from w = 0. */
function bowl({ resource = false, ...options } = {}) {
  const graph = new Graph();
  const s = graph.root;
  const w = s.subScope("model").variable("w", [0, 0], { dtype: "float64", resource });
  const loss = s.sum(s.square(s.sub(resource ? s.readVariableOp(w) : w, [1, -2])), 0);
  const before = graph.nodes.length;
  const training = s.minimize(loss, options);
  const added = names(graph.nodes.slice(before));
  const session = new Session(graph);
  session.run([], {}, { targets: s.initializeVariables() });
  const steps = (count) => {
    for (let i = 0; i < count; i++) session.run([], {}, { targets: training.step });
    return [...session.run([w])[0].data];
  };
  return { graph, s, w, loss, training, added, session, steps };
}

const assertNear = (got, wanted, tolerance) =>
  assert.ok(
    got.every((value, i) => Math.abs(value - wanted[i]) < tolerance),
    `${got} is not ${wanted}`,
  );

// The gradient starts at [−2, 4].
const AFTER_TWO_STEPS = { sgd: [0.36, -0.72], momentum: [0.54, -1.08], adam: [0.199588, -0.199834] };

for (const [optimizer, wanted] of Object.entries(AFTER_TWO_STEPS)) {
  for (const resource of [false, true]) {
    test(`${optimizer} trains a ${resource ? "resource" : "ref"} variable, under one scope`, () => {
      const { steps, added, training } = bowl({ optimizer, learningRate: 0.1, resource });
      assertNear(steps(2), wanted, 1e-5);
      assertNear(steps(400), [1, -2], 1e-4);
      assert.equal(training.step.name, "train");
      assert.deepEqual(
        added.filter((name) => !name.startsWith("train/")),
        ["train"],
      );
      assert.match(training.gradients[0].name, /^train\/gradients\//);
      assert.ok(added.some((name) => /^train\/model\/w\/\w*Apply/.test(name)));
    });
  }
}

test("minimize leaves alone the variables that the loss does not reach, and takes a fed rate", () => {
  const graph = new Graph();
  const s = graph.root;
  const [w, frozen] = ["w", "frozen", "unused"].map((name) => s.variable(name, 3));
  const rate = s.placeholder("float32", []);
  const { step, variables } = s.minimize(s.mul(w, s.stopGradient(frozen)), { learningRate: rate });
  assert.deepEqual(variables, [w]);
  const session = new Session(graph);
  session.run([], {}, { targets: s.initializeVariables() });
  session.run([], [[rate, 0.5]], { targets: step });
  assert.deepEqual(
    Object.entries(session.getVariables()).map(([name, { data }]) => [name, data[0]]),
    [
      ["w", 1.5],
      ["frozen", 3],
      ["unused", 3],
    ],
  );
});

test("a refused helper adds nothing", () => {
  const { graph, s, w, loss } = bowl();
  const constant = s.constant(1);
  const count = graph.nodes.length;
  assertRefused(() => s.minimize(constant), /nothing to train/);
  assertRefused(() => s.minimize(loss, { variables: [w, w] }), /listed once/);
  assertRefused(() => s.minimize(loss, { optimizer: "adam", learningRate: [1, 2] }), /lr must have rank 0/);
  assertRefused(() => s.minimize(loss, { optimizer: "lion" }), /sgd, momentum, adam/);
  assertRefused(() => s.variable("a b", 1), /not a legal name/);
  assert.equal(graph.nodes.length, count);
});

test("variables move to another session, which then trains alike", () => {
  const { graph, w, training, session, steps } = bowl({ optimizer: "adam", learningRate: 0.1 });
  steps(5);
  const other = new Session(graph);
  assert.deepEqual(other.getVariables(), {});
  other.setVariables(session.getVariables());
  other.run([], {}, { targets: training.step });
  assert.deepEqual([...other.run([w])[0].data], steps(1));
});

test("setVariables sets all or none", () => {
  const { loss, session } = bowl({ optimizer: "momentum" });
  assertRefused(() => session.setVariables({ "model/w": [5, 5], "train/model/w/momentum": [1] }), /has shape \[2\]/);
  assertRefused(() => session.setVariables([[loss, 1]]), /not a variable/);
  assert.deepEqual(plain(session.getVariables()["model/w"]).data, [0, 0]);
});

test("random ops give new numbers in each run, the same ones in each session, and the right spread", () => {
  const graph = new Graph();
  const ops = ["randomUniform", "randomStandardNormal", "truncatedNormal", "randomUniform"];
  const draws = ops.map((op) => graph.root[op]([20000], "float64"));
  const session = new Session(graph);
  const first = session.run(draws);
  assert.deepEqual(new Session(graph, { optimize: false }).run(draws), first);
  assert.notDeepEqual(session.run(draws)[0], first[0]);
  assert.notDeepEqual(first[3], first[0]);
  const moment = ({ data }, power) => data.reduce((sum, x) => sum + x ** power, 0) / data.length;
  assertNear(
    first.slice(0, 3).flatMap((draw) => [moment(draw, 1), moment(draw, 2)]),
    [0.5, 1 / 3, 0, 1, 0, 0.774],
    0.03,
  );
});
