import assert from "node:assert/strict";
import { test } from "node:test";
import { openModel, writeOnnx } from "../../dist/index.js";
import { assertSameResults } from "./export-cases.mjs";
import { exportedPrograms } from "./export-programs.mjs";
import { assertNear, assertRefused, everyNode, fixtureFiles, initialized, withX } from "./support.mjs";

const reopen = (bytes) => openModel({ "model.onnx": bytes });

function runAll({ session, outputs }, feeds) {
  const results = session.run(Object.values(outputs), feeds);
  return Object.fromEntries(Object.keys(outputs).map((key, i) => [key, results[i]]));
}

test("loops and branches are written with their gradients, and run at any size", async () => {
  for (const each of exportedPrograms()) assertSameResults(each, runAll(await reopen(each.bytes), each.feeds));
});

for (const name of ["models/conv", "models/recurrent", "torch"]) {
  test(`the model ${name} keeps its names and results, and its gradient reopens as a gradient`, async () => {
    const { "conv_older.onnx": older, ...files } = fixtureFiles(name);
    const model = await openModel(older ? { "model.onnx": older } : files);
    const [[[key, x]], [y]] = [Object.entries(model.inputs), Object.values(model.outputs)];
    const [[weightName, weight]] = Object.entries(model.weights);
    const [dx, dw] = model.graph.addGradients(y.square(), [x, weight], { scope: "backward" });
    const outputs = { result: y, dx, dw };
    const again = await reopen(writeOnnx(model.graph, { inputs: model.inputs, outputs, session: model.session }));

    assert.deepEqual(Object.keys(again.weights).sort(), Object.keys(model.weights).sort());
    assert.deepEqual(again.inputs[key].shape, x.shape);
    for (const batchSize of [1, 3]) {
      const feeds = { [key]: model.session.randomFeeds([y], { batchSize }).get(x) };
      const expected = runAll({ session: model.session, outputs }, [[x, feeds[key]]]);
      assertSameResults({ label: name, expected }, runAll(again, feeds));
    }
    const [{ scope, xs, nodes }] = again.graph.gradientCalls;
    assert.deepEqual([scope, xs], ["backward", [again.inputs[key], again.weights[weightName]]]);
    assert.ok(nodes.every((node) => node.name.startsWith("backward/")) && nodes.some(({ origin }) => origin));
    assert.deepEqual(Object.keys(again.layers), Object.keys(model.layers));
  });
}

test("only what the outputs need is written, and any tensor can be an input", async () => {
  const { graph, s, x } = withX([2]);
  const hidden = s.statelessRandomUniform([2], [1, 2]).add(x);
  const offset = s.withOpName("offset").placeholder("float32", []);
  x.cosh();
  const again = await reopen(
    writeOnnx(graph, { inputs: { hidden }, outputs: { y: hidden.add(offset), same: hidden } }),
  );
  assert.deepEqual(Object.keys(again.inputs), ["hidden", "offset"]);
  assert.ok(everyNode(again.graph.nodes).every(({ op }) => op !== "Cosh"));
  assertNear(runAll(again, { hidden: [1, 2], offset: 10 }).y, [11, 12]);
});

test("all the nodes that cannot be written are named at once", () => {
  const { graph, s, x } = withX([2]);
  const noise = (name) => s.withOpName(name).statelessRandomUniform(x.shape, x.cast("int32"));
  const y = s.addN([noise("first"), noise("second"), s.variable("w", [1, 2])]);
  assertRefused(
    () => writeOnnx(graph, { outputs: { y } }),
    /'first', 'second' \(StatelessRandomUniform: .*\n.*'w' \(VariableV2: it has no value/,
    "UNIMPLEMENTED",
  );
});

test("a read that sees a write is refused, and a variable is otherwise its present value", async () => {
  const { graph, s, x } = withX();
  const w = s.variable("w", 2, { resource: true });
  const read = (scope) => scope.readVariableOp(w);
  const [before, after] = [read(s).mul(x), read(s.withControlDependencies(s.assignAddVariableOp(w, x)))];
  const session = initialized(graph);
  assertRefused(() => writeOnnx(graph, { outputs: { after }, session }), /after a write/, "UNIMPLEMENTED");
  assertNear(runAll(await reopen(writeOnnx(graph, { outputs: { before }, session })), { x: 4 }).before, [8]);
});

test("a window too wide to count is refused", () => {
  const { graph, s } = withX();
  const y = s.lrn(s.placeholder("float32", { shape: [1, 1, 1, 3] }), { depthRadius: 2n ** 62n });
  assertRefused(() => writeOnnx(graph, { outputs: { y } }), /depth_radius does not fit/, "UNIMPLEMENTED");
});

test("bad options are refused with the remedy", () => {
  const { graph, x } = withX();
  assertRefused(() => writeOnnx(graph, { outputs: [x] }), /outputs must be an object that gives each tensor a name/);
  assertRefused(() => writeOnnx(graph, { outputs: {} }), /at least one output/);
  assertRefused(() => writeOnnx(graph, { inputs: { x }, outputs: { x } }), /'x' is empty or is given twice/);
});
