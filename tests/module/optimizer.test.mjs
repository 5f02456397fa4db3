// The plan's passes must change nothing but rounding.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { randomSource, withX } from "./support.mjs";

const UNARY = "Neg Square Exp Log Tanh Sigmoid Sqrt Abs Relu Identity OnesLike ZerosLike Reciprocal Softmax".split(" ");
const BINARY = "AddV2 Sub Mul RealDiv Maximum SquaredDifference DivNoNan AddN".split(" ");
const ODD_NUMBERS = [0, -0, 1, Infinity, -Infinity, Number.NaN, 1e30];

/** A graph of tensors that broadcast together, with variables, and with indices and shapes that a feed can break. */
function randomProgram({ below, pick, fraction }) {
  const graph = new Graph();
  const s = graph.root;
  const dtype = pick(["float32", "float32", "float64"]);
  const [rows, width] = [pick([2, 3]), pick([1, 3, 700])];
  const shapes = [[], [width], [rows, 1], [rows, width], [rows, width]];
  const tensor = (shape, oddness) => {
    const length = shape.reduce((a, b) => a * b, 1);
    const data = Array.from({ length }, () => (fraction() * length < oddness ? pick(ODD_NUMBERS) : fraction() * 4 - 2));
    return { dtype, shape, data };
  };
  const declared = [pick(shapes), [rows, width]];
  const inputs = declared.map((shape) => s.placeholder(dtype, pick([shape, shape.map(() => null), null])));
  const indices = s.placeholder("int32", [rows, 1]);
  const table = s.variable("table", tensor([rows, width], 0));
  const pool = [...inputs, s.gatherNd(table, indices)];
  const some = () => pool[Math.max(below(pool.length), below(pool.length))];
  const whole = () => s.broadcastTo(some(), [rows, width]);
  const makers = [
    () => s.addOp(pick(UNARY), [some()]).outputs[0],
    () => s.addOp(pick(UNARY), [some()]).outputs[0],
    () => s.addOp(pick(BINARY), [some(), some()]).outputs[0],
    () => s.addOp(pick(BINARY), [some(), s.constant(tensor(pick(shapes), 0.3))]).outputs[0],
    () => s.addN([whole(), whole(), whole()]),
    () => s.selectV2(s.greater(some(), some()), some(), some()),
    () => s.cast(s.cast(some(), pick(["float32", "float64", "int32"])), dtype),
    () => s.sum(whole(), below(2), { keepDims: true }),
    () => s.fill(s.shape(some()), s.constant(tensor([], 0.3))),
    () => s.scatterNd(indices, whole(), [rows, width]),
    () => s.addOp(pool.at(-1).node.op, pool.at(-1).node.inputs, pool.at(-1).node.attrs).outputs[0],
    () => (below(4) === 0 ? s.checkNumerics(some(), "odd") : s.identity(table)),
    () => s.identity(s.assignAdd(table, whole())),
  ];
  while (pool.length < 14) {
    try {
      const made = pick(makers)();
      if (made.op !== "Placeholder" && made.node.op !== "Placeholder") pool.push(made);
    } catch (error) {
      assert.equal(error.code, "INVALID_ARGUMENT", error.message);
    }
  }
  const [y] = pool.slice(-1);
  const [slope, tableSlope] = graph.addGradients([y, pool[2]], [inputs[0], table], { unconnected: "zero" });
  const feeds = () => [
    ...inputs.map((input, i) => [input, tensor(below(12) === 0 ? [rows + 1, 2] : declared[i], 0.3)]),
    [indices, Array.from({ length: rows }, () => [below(20) === 0 ? rows : below(rows)])],
  ];
  const targets = below(2) === 0 ? [s.applyGradientDescent(table, 0.25, tableSlope)] : [];
  return { graph, fetches: [y, some(), slope], feeds, targets, table, start: s.initializeVariables() };
}

function outcomeOf(session, { fetches, targets, table }, feeds) {
  try {
    return { results: [...session.run(fetches, feeds, { targets }), ...session.run(table)] };
  } catch ({ code, message }) {
    return { error: `${code}: ${message}`, results: session.run(table) };
  }
}

const isSameNumber = (a, b) =>
  Object.is(a, b) || (Number.isFinite(a - b) && Math.abs(a - b) <= 1e-6 * (1 + Math.abs(b)));

test("optimised and plain runs of random graphs agree: in values, NaNs, variables and errors", () => {
  const counts = { errors: 0, values: 0 };
  for (let seed = 1; seed <= 400; seed++) {
    const program = randomProgram(randomSource(seed * 7919));
    const sessions = [true, false].map((optimize) => new Session(program.graph, { optimize }));
    for (const session of sessions) session.run([], {}, { targets: program.start });
    for (let run = 0; run < 3; run++) {
      const feeds = program.feeds();
      const [fast, plain] = sessions.map((session) => outcomeOf(session, program, feeds));
      assert.equal(fast.error, plain.error, `seed ${seed}`);
      counts[plain.error ? "errors" : "values"]++;
      plain.results.forEach(({ shape, data }, i) => {
        assert.deepEqual(fast.results[i].shape, shape, `seed ${seed}`);
        const wrong = data.findIndex((value, position) => !isSameNumber(fast.results[i].data[position], value));
        assert.equal(wrong, -1, `seed ${seed}, result ${i}: ${fast.results[i].data[wrong]}, not ${data[wrong]}`);
      });
    }
    for (const each of [...sessions, program.graph]) each.dispose();
  }
  assert.ok(counts.errors > 100 && counts.values > 500, JSON.stringify(counts));
});

test("a profile says what the plan did with each node, and the graph stays as it is", () => {
  const { graph, s, x } = withX([8]);
  const named = (name) => s.withOpName(name);
  const scaled = named("scaled").mul(named("same").identity(x), named("two").sqrt(4));
  const y = named("y").sum(named("sum").addV2(scaled, named("again").mul(x, "two")), 0);
  const before = graph.nodes.length;
  const entries = new Session(graph).profile(y, { x: Array(8).fill(1) });
  const fates = Object.fromEntries(
    entries.map((entry) => [entry.node.name, [entry.fate, entry.with?.name].join(" ").trim()]),
  );
  const wanted = {
    same: "dropped",
    two: "folded",
    scaled: "fused sum",
    again: "merged scaled",
    sum: "fused sum",
    y: "ran",
  };
  for (const name in wanted) assert.equal(fates[name], wanted[name], name);
  assert.ok(entries.every(({ milliseconds }) => milliseconds >= 0));
  assert.equal(graph.nodes.length, before);
});

for (const resource of [false, true]) {
  for (const lookUp of [
    (s, table) => s.gatherNd(table, [[2], [0], [2]]),
    (s, table) => s.gatherV2(table, [2, 0, 2], 0),
  ]) {
    test(`descent through ${/gather\w+/.exec(lookUp)} on a ${resource ? "resource" : "ref"} variable updates rows alone`, () => {
      const graph = new Graph();
      const s = graph.root;
      const table = s.variable(
        "table",
        [
          [1, 2],
          [3, 4],
          [5, 6],
        ],
        { resource },
      );
      const { step } = s.minimize(s.l2Loss(lookUp(s, resource ? s.readVariableOp(table) : table)), {
        optimizer: "sgd",
        learningRate: 0.25,
      });
      const session = new Session(graph);
      session.run([], {}, { targets: s.initializeVariables() });
      assert.ok(session.profile([], {}, { targets: step }).some(({ fate }) => fate === "sparse"));
      session.run([], {}, { targets: step });
      assert.deepEqual([...session.getVariables().table.data], [0.75, 1.5, 3, 4, 2.5, 3]);
    });
  }
}

test("an update of rows sums those with one index first, as the plain run does", () => {
  const { graph, s, x } = withX([4, 1]);
  const table = s.variable("table", [[1], [2], [3]]);
  const step = s.applyGradientDescent(table, 1, s.scatterNd([[0], [2], [0], [0]], x, [3, 1]));
  const session = new Session(graph);
  session.run([], {}, { targets: s.initializeVariables() });
  assert.deepEqual([...session.run(step, { x: [[1e8], [1], [-1e8], [0.5]] })[0].data], [0.5, 2, 2]);
});
