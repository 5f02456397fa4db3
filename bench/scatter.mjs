// In-place scatters into a large variable, beside a plain loop that checks nothing.
import { Graph, init, Session } from "gradscope";
import { median, race, speedUp } from "./lib/race.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";
import { randomBelow } from "./lib/workloads.mjs";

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

/**
 * @param {string} op
 * @param {"int32" | "int64"} indexType
 * @param {number} width
 */
async function measure(op, indexType, width) {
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
  const steps = [
    () => session.run([], feeds, { targets: [scatter] }),
    () => PLAIN_LOOPS[op](expected, rows, updates, width),
  ];
  for (const step of steps) step();
  const [{ data }] = session.run([variable]);
  if (!expected.every((value, i) => value === data[i])) throw new Error(`${op} and the plain loop disagree`);

  const [ours, peer] = await race(steps);
  session.dispose();
  graph.dispose();
  printRow([op, indexType, width, ...[median(ours) * 1000, median(peer) * 1000, speedUp(ours, peer)].map(rounded)]);
}

await init();
printHead(["Op", "Indices"], ["Row", "gradscope, µs", "Plain JS loop, µs", "Speed-up"]);
for (const op of Object.keys(PLAIN_LOOPS)) {
  for (const width of [1, 10, 64, 256, 1024]) {
    await measure(op, "int32", width);
    await measure(op, "int64", width);
  }
}
