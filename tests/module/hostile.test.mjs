// Whatever a caller passes, the answer is a result or a GradscopeError, and the graph and session go on working.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  GradscopeError,
  Graph,
  listOps,
  locateModel,
  readGraph,
  readTensor,
  Scope,
  Session,
  writeGraph,
  writeTensor,
} from "../../dist/index.js";
import { assertRefused, evaluate, randomSource, withX } from "./support.mjs";

const int64 = (numbers, shape) => ({ dtype: "int64", shape, data: BigInt64Array.from(numbers) });

const MISTAKES = [
  ["a ragged array", (s) => s.constant([[1, 2], [3]]), /ragged|length|has 1/],
  ["data that does not fill its shape", (s) => s.constant({ dtype: "float32", shape: [3], data: [1] }), /holds 3/],
  ["sizes that wrap in 32 bits", (s) => s.fill([65536, 65536], 1), /limit/, "RESOURCE_EXHAUSTED"],
  ["sizes that wrap in 64 bits", (s) => s.fill(int64([2n ** 32n, 2n ** 32n], [2]), 1), /64 bits/, "RESOURCE_EXHAUSTED"],
  [
    "a product past the limit",
    (s) => s.matMul(s.fill([1e5, 1], 1), s.fill([1, 1e5], 1)),
    /limit/,
    "RESOURCE_EXHAUSTED",
  ],
  ["a rank past the limit", (s) => s.reshape(1, Array(65).fill(1)), /64/, "RESOURCE_EXHAUSTED"],
  ["an index of 2³²+1 in a gather", (s) => s.gatherNd([1, 2], int64([2n ** 32n + 1n], [1, 1])), /4294967297/],
  ["an index of 2³²+1 in a scatter", (s) => s.scatterNd(int64([2n ** 32n + 1n], [1, 1]), [1], [2]), /4294967297/],
  ...["div", "floorDiv", "floorMod", "mod", "truncateDiv"].map((op) => [
    `${op} by zero`,
    (s) => s[op](s.constant(1, "int32"), 0),
    /by zero/,
  ]),
  ["a made-up scope", (s) => new Scope(s.graph, 12345).noOp(), /start from graph.root/],
  ["a handle in place of its value", (s) => s.mul(s.varHandleOp("float32", []), "x"), /read the variable first/],
  ["an Output of another graph", (s) => s.neg(withX().x), /another graph/],
];

for (const [title, build, message, code] of MISTAKES) {
  test(`the session goes on after ${title}`, () => {
    const { graph, s, x } = withX();
    const session = new Session(graph);
    assertRefused(() => session.run(build(s)), message, code);
    assert.equal(session.run(s.square(x), { x: 3 })[0].data[0], 9);
  });
}

test("the smallest integer divided by −1 wraps", () => {
  const { graph, s } = withX();
  for (const [dtype, least] of [
    ["int32", -(2 ** 31)],
    ["int64", -(2n ** 63n)],
  ]) {
    const divided = (op) => evaluate(graph, s[op](s.constant(least, dtype), -1)).data[0];
    assert.deepEqual(["div", "floorDiv", "truncateDiv"].map(divided), [least, least, least]);
    assert.deepEqual(["mod", "floorMod"].map(divided).map(Number), [0, 0]);
  }
});

test("loops nest up to the limit, and differentiate", () => {
  const nest = (s, depth, x) =>
    depth === 0
      ? s.sin(x)
      : s.cond(
          true,
          (t) => nest(t, depth - 1, x),
          () => x,
        );
  const { graph, s, x } = withX();
  assertRefused(() => nest(s, 65, x), /64/, "RESOURCE_EXHAUSTED");
  assert.deepEqual(evaluate(graph, graph.addGradients(nest(s, 64, x), x)[0], { x: 0 }).data, [1]);
});

test("a tiny file is refused before its constants or its calls multiply", () => {
  const constant = (i) => `node { name: "c${i}" op: "Const" attr { key: "dtype" value { type: DT_DOUBLE } }
    attr { key: "value" value { tensor { dtype: DT_DOUBLE tensor_shape { dim { size: 50000000 } } double_val: 1 } } } }`;
  assertRefused(() => readGraph([0, 1, 2].map(constant).join("")), /c1: .*limit/, "RESOURCE_EXHAUSTED");

  const text = `dtype: DT_STRING tensor_shape { dim { size: 5000000 } } string_val: "${"x".repeat(1000)}"`;
  assertRefused(
    () => readGraph(constant(0).replace(/dtype: DT_DOUBLE.*double_val: 1/, text)),
    /limit/,
    "RESOURCE_EXHAUSTED",
  );

  const call = (name, level) => `{ name: "${name}" op: "f${level}" }`;
  const doubling = (_, level) =>
    `function { signature { name: "f${level}" } node_def ${call("a", level + 1)} node_def ${call("b", level + 1)} }`;
  const bomb = `node ${call("top", 0)} library { ${Array.from({ length: 40 }, doubling).join("\n")} }`;
  assertRefused(() => readGraph(bomb), /limit/, "RESOURCE_EXHAUSTED");
});

const methodsOf = (type) =>
  Object.entries(Object.getOwnPropertyDescriptors(type.prototype))
    .filter(
      ([name, { value }]) =>
        typeof value === "function" && !["constructor", "dispose", "build", "profile"].includes(name),
    )
    .map(([name]) => name);

function junkFor({ graph, s, x }) {
  const cycle = [];
  cycle.push(cycle);
  const gone = withX();
  gone.graph.dispose();
  const tensors = [
    { dtype: "float32" },
    { dtype: "int32", shape: [-1], data: [] },
    { dtype: "string", shape: [1], data: [0] },
  ];
  const options = [
    { targets: x },
    { seeds: [[]] },
    { name: "n", op: "Neg", inputs: [x] },
    { x: "x" },
    { format: "text" },
  ];
  return [
    ...[
      undefined,
      null,
      true,
      -1,
      0.5,
      2 ** 53,
      Number.NaN,
      2n ** 70n,
      Symbol("odd"),
      () => x,
      () => {},
      {},
      Object.create(null),
    ],
    ...["", "x", "x:9", "^x", "\0", "\ud800", "Neg", "float32", "__proto__"],
    ...[
      [],
      [[]],
      [null],
      Array(3),
      cycle,
      [[x, 1]],
      [x],
      [1, "a"],
      new Uint8Array(9),
      new Float32Array(2),
      new Map([[1, 2]]),
    ],
    ...[graph, s, x, x, x, x.node, gone.x, gone.graph, ...tensors, ...options],
  ];
}

test("every function and method answers any arguments with a result or a GradscopeError", () => {
  const { below } = randomSource(11);
  const setting = withX();
  const session = new Session(setting.graph);
  const junk = junkFor(setting);
  const calls = [
    ...[Graph, Session].map((type) => [type.name, (...args) => new type(...args)]),
    ...Object.entries({ readGraph, writeGraph, readTensor, writeTensor, locateModel }),
    ...[
      [Graph, setting.graph],
      [Scope, setting.s],
      [Session, session],
    ].flatMap(([type, self]) => methodsOf(type).map((name) => [name, (...args) => self[name](...args)])),
  ];
  const builders = listOps().map(({ builder }) => [builder, (...args) => setting.s[builder](...args)]);
  for (const [name, call] of [...Array(60).fill(calls).flat(), ...builders, ...builders]) {
    const picks = Array.from({ length: below(4) }, () => below(junk.length));
    try {
      call(...picks.map((i) => junk[i]));
    } catch (error) {
      assert.ok(error instanceof GradscopeError, `${name}, given junk ${picks}: ${error.stack}`);
    }
  }
  assert.equal(session.run(setting.s.square(setting.x), { x: 3 })[0].data[0], 9);
});

test("whatever is used after dispose says so", () => {
  const { graph, s, x } = withX();
  const session = new Session(graph);
  const unread = s.neg(x);
  session.dispose();
  graph.dispose();
  const uses = [
    () => s.neg(1),
    () => graph.nodes,
    () => unread.node.attrs,
    () => session.run("x"),
    () => new Session(graph),
    () => writeGraph(graph),
  ];
  for (const use of uses) assertRefused(use, /disposed/, "FAILED_PRECONDITION");
});
