// gzip finds repeats only within 32 KB. Putting each function of the wasm near those like it makes the download a tenth smaller.
import { readFileSync, writeFileSync } from "node:fs";
import { run } from "./shell.mjs";

const CODE_SECTION = 10;
/** Functions are compared by their runs of this many bytes. */
const RUN_BYTES = 6;
const WINDOW_BYTES = 28_000;
/** A run that more functions have than this says nothing about likeness. */
const MAX_SHARERS = 2000;
const FEATURES = ["simd", "exception-handling", "bulk-memory", "nontrapping-float-to-int"];

/** @param {Buffer} wasm */
function functionBodies(wasm) {
  let at = 8;
  function readSize() {
    let size = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      byte = wasm[at++];
      size |= (byte & 127) << shift;
    }
    return size;
  }
  function readBlock() {
    const size = readSize();
    at += size;
    return wasm.subarray(at - size, at);
  }
  while (wasm[at++] !== CODE_SECTION) readBlock();
  readSize();
  return Array.from({ length: readSize() }, readBlock);
}

/**
 * Each step takes the function that has the greatest share of its runs among those of the functions just before it.
 * @param {Buffer[]} bodies
 */
function orderByLikeness(bodies) {
  const runs = bodies.map(
    (body) =>
      new Set(
        Array.from({ length: Math.max(0, body.length - RUN_BYTES + 1) }, (_, at) => body.readUIntLE(at, RUN_BYTES)),
      ),
  );
  /** @type {Map<number, { sharers: number[], inWindow: number }>} */
  const table = new Map();
  const entries = runs.map((own, index) =>
    Array.from(own, (bytes) => {
      const entry = table.get(bytes) ?? { sharers: [], inWindow: 0 };
      table.set(bytes, entry);
      entry.sharers.push(index);
      return entry;
    }),
  );
  const likeness = new Float64Array(bodies.length);
  /** @type {(index: number, change: 1 | -1) => void} */
  const moveThroughWindow = (index, change) => {
    for (const entry of entries[index]) {
      entry.inWindow += change;
      if (entry.sharers.length > MAX_SHARERS || entry.inWindow !== (change > 0 ? 1 : 0)) continue;
      for (const sharer of entry.sharers) likeness[sharer] += change / Math.sqrt(entry.sharers.length);
    }
  };
  /** @param {number} index */
  const score = (index) => likeness[index] / (runs[index].size + 40);

  /** @type {number[]} */
  const order = [];
  const left = [...bodies.keys()];
  for (let oldest = 0, bytes = 0; left.length > 0; ) {
    const best = left.reduce((found, index, place) => (score(index) > score(left[found]) ? place : found), 0);
    const [next] = left.splice(best, 1);
    order.push(next);
    moveThroughWindow(next, 1);
    for (
      bytes += bodies[next].length;
      bytes > WINDOW_BYTES && order[oldest] !== next;
      bytes -= bodies[order[oldest++]].length
    )
      moveThroughWindow(order[oldest], -1);
  }
  return order;
}

/** @type {(size: number) => number[]} */
const writeSize = (size) => (size < 128 ? [size] : [(size & 127) | 128, ...writeSize(size >> 7)]);
/** @param {number[] | Buffer} bytes */
const writeBlock = (bytes) => [...writeSize(bytes.length), ...bytes];

/**
 * wasm-opt can sort functions only by name, so each is named after its place, and the names are then dropped.
 * @param {string} path
 */
export async function orderFunctions(path) {
  const wasm = readFileSync(path);
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(wasm)).filter(({ kind }) => kind === "function");
  const names = orderByLikeness(functionBodies(wasm))
    .map((index, place) => ({ index: imported.length + index, name: String(place).padStart(6, "0") }))
    .sort((a, b) => a.index - b.index)
    .map(({ index, name }) => [...writeSize(index), ...writeBlock(Buffer.from(name))]);
  const section = [...writeBlock(Buffer.from("name")), 1, ...writeBlock([...writeSize(names.length), ...names.flat()])];
  writeFileSync(path, Buffer.concat([wasm, Buffer.from([0, ...writeBlock(section)])]));
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  await run("wasm-opt", [path, "-o", path, "--reorder-functions-by-name", "--strip-debug", ...features]);
}
