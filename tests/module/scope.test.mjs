import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, listOps } from "../../dist/index.js";
import { assertRefused, evaluate, names, randomSource, withX } from "./support.mjs";

test("ops and sub-scopes draw on the same names", () => {
  const s = new Graph().root;
  const layer = s.subScope("layer");
  const made = [layer.noOp(), layer.subScope("").noOp(), s.withOpName("layer").noOp(), s.subScope("layer").noOp()];
  assert.deepEqual(names(made), ["layer/NoOp", "layer/NoOp_1", "layer_1", "layer_2/NoOp"]);
  assert.equal(layer.uniqueName("NoOp"), "layer/NoOp_2");
  assertRefused(() => s.withOpName("a b"), /a b/);
});

test("placement and control dependencies are recorded, and can be cleared", () => {
  const { s, x } = withX();
  const first = s.noOp();
  const placed = s.withControlDependencies([first, "x", x]).colocateWith(x).withKernelLabel("k").withXlaCluster("c");
  assert.deepEqual(names(placed.controlDependencies), ["NoOp", "x"]);
  assert.deepEqual(placed.noOp().inputs, ["^NoOp", "^x"]);
  assert.deepEqual(placed.noOp().attrs, { _XlaCluster: "c", _class: ["loc:@x"], _kernel: "k" });
  const cleared = placed.withNoControlDependencies().clearColocation().withDevice("d").withDevice("").noOp();
  assert.deepEqual([cleared.inputs, cleared.attrs._class, cleared.device], [[], undefined, ""]);
});

test("a composite's last scope names one op, and no literal uses it up", () => {
  const { s, x } = withX();
  const { child, last } = s.compositeOpScopes("norm");
  assert.equal(last.mul(child.square(x), 2).name, "norm:0");
  assertRefused(() => last.noOp(), /Cannot get a unique name in this scope/);
  assertRefused(() => s.compositeOpScopes(""), /Cannot create composite op scopes with empty name/);
});

test("a literal takes the dtype of its sibling, and is refused if that cannot hold it", () => {
  const graph = new Graph();
  const s = graph.root;
  const wide = s.constant([1n, 2n ** 53n + 1n], "int64");
  assert.deepEqual(evaluate(graph, s.add(wide, 2)).data, [3n, 2n ** 53n + 3n]);
  assert.deepEqual(evaluate(graph, s.mul(0.1, s.const(1, "float64"))).data, [0.1]);
  assert.deepEqual(evaluate(graph, s.sum([[1, 2]], 1)), { dtype: "float32", shape: [1], data: [3] });
  assertRefused(() => s.add(wide, 0.5), /0\.5/);
  assertRefused(() => s.constant(2 ** 31, "int32"), /int32/);
  assertRefused(() => s.constant(2n ** 63n, "int64"), /int64 cannot hold/);
});

test("lists are arrays, of outputs, names or literals", () => {
  const { graph, s, x } = withX();
  for (const sum of [s.addN([x, "x", 1]), s.addOp("AddN", [x, "x", 1]), s.addOp("AddN", [[x, x, 1]])]) {
    assert.deepEqual(evaluate(graph, sum, { x: 2 }).data, [5]);
  }
  assert.deepEqual(names(s.broadcastGradientArgs([2], [1])), ["BroadcastGradientArgs:0", "BroadcastGradientArgs:1"]);
});

test("a placeholder's shape is given by position or as an option", () => {
  const s = new Graph().root;
  const shapes = [undefined, null, [], [-1, null, 2], { shape: [3] }];
  assert.deepEqual(
    shapes.map((shape) => s.placeholder("int32", shape).shape),
    [null, null, [], [null, null, 2], [3]],
  );
});

test("a wrong argument is named, and adds nothing", () => {
  const { graph, s, x } = withX([2, 2]);
  for (const [misuse, message] of [
    [() => s.matMul(x), /matMul\(a, b, options\?\)/],
    [() => s.matMul(x, x, { transpose_a: true }), /no option "transpose_a".*transposeA/],
    [() => s.matMul(x, x, { transposeA: 1 }), /transpose_a.*true or false/],
    [() => s.square(x, x), /options of square/],
    [() => s.add(x, undefined), /input y.*undefined/],
    [() => s.add(x, [x, 1]), /array of Outputs/],
    [() => s.addN(x), /must be an array/],
    [() => s.placeholder("float33"), /float33.*float32/],
    [() => s.placeholder("float32", [1.5]), /whole number/],
    [() => s.constant(x), /needs a value/],
    [() => s.subScope(3), /must be a string/],
    [() => new Graph({ infershapes: false }), /inferShapes/],
  ]) {
    assertRefused(misuse, message);
  }
  assertRefused(() => s.addOp("Nonesuch", [x]), /Nonesuch/, "NOT_FOUND");
  assert.deepEqual(names(graph.nodes), ["x"]);
});

test("every listed op has a doc and a builder of its own", () => {
  const ops = listOps();
  const s = new Graph().root;
  assert.equal(new Set(ops.map(({ builder }) => builder)).size, ops.length);
  assert.deepEqual(names(ops.filter(({ builder, doc }) => typeof s[builder] !== "function" || !doc)), []);
  const { inputs, attrs, gradient } = ops.find(({ name }) => name === "MatMul");
  assert.deepEqual([names(inputs), gradient], [["a", "b"], true]);
  assert.deepEqual(
    attrs.find(({ name }) => name === "transpose_a"),
    { name: "transpose_a", type: "bool", required: false, option: "transposeA", default: false, choices: [] },
  );
});

test("random scope calls never give one name twice", () => {
  const { pick } = randomSource(1);
  const graph = new Graph();
  const scopes = [graph.root];
  for (let i = 0; i < 1000; i++) {
    const scope = pick(scopes);
    scopes.push(scope[pick(["subScope", "withOpName"])](pick(["a", "a_1", "a/a", "NoOp", "NoOp_2"])));
    pick(scopes).noOp();
  }
  assert.equal(new Set(names(graph.nodes)).size, 1000);
});
