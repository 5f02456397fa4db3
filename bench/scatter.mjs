// In-place scatters into a large variable, beside a plain loop that checks nothing.
import { Graph, init, Session } from "gradscope";
import { race } from "./lib/race.mjs";

const ELEMENTS = 10_000_000;
const UPDATES = 1_000;

/**
 * The loops always get int32 row numbers, which is the fastest that JavaScript can do.
 * @type {Record<string, (variable: Float32Array, rows: Int32Array, updates: Float32Array, width: number) => void>}
 */
const PLAIN_LOOPS = {
  ScatterNdUpdate(variable, rows, updates, width) {
    for (let update = 0, from = 0; update < rows.length; update++) {
      for (let to = rows[update] * width, end = to + width; to < end; to++) variable[to] = updates[from++];
    }
  },
  ScatterNdAdd(variable, rows, updates, width) {
    for (let update = 0, from = 0; update < rows.length; update++) {
      for (let to = rows[update] * width, end = to + width; to < end; to++) variable[to] += updates[from++];
    }
  },
};

let seed = 1;

/**
 * Seeded, so that every run does the same work.
 * @param {number} limit
 */
function randomBelow(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

/**
 * @param {string} op
 * @param {"int32" | "int64"} indexType
 * @param {number} width
 */
function measure(op, indexType, width) {
  const shape = [Math.floor(ELEMENTS / width), width];
  const rows = Int32Array.from({ length: UPDATES }, () => randomBelow(shape[0]));
  const updates = Float32Array.from({ length: UPDATES * width }, () => randomBelow(16));
  const expected = new Float32Array(shape[0] * width);

  const graph = new Graph();
  const s = graph.root;
  const variable = s.addOp("VariableV2", [], { dtype: "float32", shape });
  const assign = s.addOp("Assign", [variable, s.withOpName("initial").placeholder("float32", shape)]);
  const scatter = s.addOp(op, [
    variable,
    s.withOpName("indices").placeholder(indexType, [UPDATES, 1]),
    s.withOpName("updates").placeholder("float32", [UPDATES, width]),
  ]);

  const session = new Session(graph);
  session.run([], { initial: { dtype: "float32", shape, data: expected } }, { targets: [assign] });
  /** @type {Record<string, import("gradscope").Tensor>} */
  const feeds = {
    indices:
      indexType === "int32"
        ? { dtype: "int32", shape: [UPDATES, 1], data: rows }
        : { dtype: "int64", shape: [UPDATES, 1], data: BigInt64Array.from(rows, BigInt) },
    updates: { dtype: "float32", shape: [UPDATES, width], data: updates },
  };
  const { ours, peer } = race(
    () => session.run([], feeds, { targets: [scatter] }),
    () => PLAIN_LOOPS[op](expected, rows, updates, width),
  );

  const [{ data }] = session.run([variable]);
  if (!expected.every((value, i) => value === data[i])) throw new Error(`${op} and the plain loop disagree`);
  session.dispose();
  graph.dispose();
  const cells = [op, indexType, width, ours.toFixed(1), peer.toFixed(1), (peer / ours).toFixed(2)];
  console.log(`| ${cells.join(" | ")} |`);
}

await init();
console.log("| Op | Indices | Row | gradscope, µs | Plain JS loop, µs | Speed-up |");
console.log("| --- | --- | ---: | ---: | ---: | ---: |");
for (const op of Object.keys(PLAIN_LOOPS)) {
  for (const width of [1, 10, 64, 256, 1024]) {
    measure(op, "int32", width);
    measure(op, "int64", width);
  }
}
