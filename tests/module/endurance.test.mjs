import assert from "node:assert/strict";
import { mock, test } from "node:test";
import { GradscopeError, Graph, init, Session, writeGraph } from "../../dist/index.js";

const instantiate = mock.method(WebAssembly, "instantiate");
await init();
const [, imports] = instantiate.mock.calls[0].arguments;
const memory = Object.values(imports)
  .flatMap(Object.values)
  .find((each) => each instanceof WebAssembly.Memory);

/** The end of all that the wasm has ever written, which shows a leak long before its memory has to grow. */
const highWaterMark = () => new Int32Array(memory.buffer).findLastIndex(Boolean) * 4;

test("memory stays flat over 20,000 cycles of build, run, fail and dispose", () => {
  const cycle = () => {
    const graph = new Graph();
    const s = graph.root;
    const x = s.withOpName("x").placeholder("float32", [null]);
    const [slope] = graph.addGradients(s.square(s.gatherNd(x, [[1]])), x);
    const session = new Session(graph);
    assert.equal(session.run(slope, { x: [1, 3] })[0].data[1], 6);
    assert.throws(() => session.run(slope, { x: [1] }), GradscopeError);
    assert.throws(() => s.matMul(x, x), GradscopeError);
    session.dispose();
    graph.dispose();
  };
  for (let i = 0; i < 500; i++) cycle();
  const before = highWaterMark();
  for (let i = 0; i < 20_000; i++) cycle();
  // A leak of one smallest block a cycle would be five times this.
  assert.ok(highWaterMark() - before < 64_000, `it grew by ${highWaterMark() - before} bytes`);
});

test("a chain of 200,000 nodes builds, differentiates, runs, exports and is freed", () => {
  const graph = new Graph();
  const x = graph.root.withOpName("x").placeholder("float32", []);
  let y = x;
  for (let i = 0; i < 200_000; i++) y = graph.root.neg(y);
  const [slope] = graph.addGradients(y, x);
  const session = new Session(graph);
  assert.deepEqual(
    session.run([y, slope], { x: 3 }).map(({ data }) => data[0]),
    [3, 1],
  );
  assert.ok(Buffer.from(writeGraph(graph)).includes(slope.node.name));
  for (const each of [session, graph]) each.dispose();
});

test("folding a long chain of large constants does not keep them all", () => {
  const graph = new Graph();
  let y = graph.root.constant(new Float32Array(2 ** 22));
  // Kept, these would be more than the wasm can hold.
  for (let i = 0; i < 300; i++) y = graph.root.add(y, 1);
  assert.equal(new Session(graph).run(y)[0].data[0], 300);
});
