// The jobs that the engines race at, and their seeded inputs. Everything is float32.

/** @typedef {{ shape: number[], data: Float32Array }} Floats */
/**
 * One step takes its inputs from typed arrays and gives its result as one. `state` reads what the steps changed.
 * @typedef {{ step: () => unknown, state?: () => unknown, dispose?: () => unknown }} Job
 */

let seed = 1;

/** @param {number} limit */
export function randomBelow(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

/**
 * @param {number[]} shape
 * @param {number} [bound]
 * @returns {Floats}
 */
function floats(shape, bound = 1) {
  const data = new Float32Array(shape.reduce((product, size) => product * size, 1));
  for (let i = 0; i < data.length; i++) data[i] = (randomBelow(2001) / 1000 - 1) * bound;
  return { shape, data };
}

/**
 * @param {number} count
 * @param {number} limit
 */
const rowNumbers = (count, limit) => Int32Array.from({ length: count }, () => randomBelow(limit));

export const inputs = {
  /** @param {number} size */
  matmul: (size) => ({ a: floats([size, size]), b: floats([size, size]) }),
  mlp() {
    const labels = { shape: [64, 10], data: new Float32Array(640) };
    for (let row = 0; row < 64; row++) labels.data[row * 10 + randomBelow(10)] = 1;
    const weights = [floats([784, 128], 0.05), floats([128], 0.05), floats([128, 10], 0.1), floats([10], 0.1)];
    return { x: floats([64, 784]), labels, weights, rate: 0.001 };
  },
  chain: () => ({ x: floats([2 ** 20], 3) }),
  scalar: () => ({ x: { shape: [], data: Float32Array.of(3) } }),
  embedding: () => ({
    table: floats([100_000, 64]),
    rows: rowNumbers(1024, 100_000),
    wanted: floats([1024, 64]),
    rate: 0.001,
  }),
  /** @param {number} width */
  scatter(width) {
    const height = Math.floor(1e7 / width);
    return { shape: [height, width], rows: rowNumbers(1000, height), updates: floats([1000, width]) };
  },
};

/** @type {{ title: string, kind: keyof typeof inputs, size?: number }[]} */
export const WORKLOADS = [
  ...[512, 700, 1024].map((size) => ({ title: `Matmul ${size}³`, kind: /** @type {const} */ ("matmul"), size })),
  { title: "MLP step", kind: "mlp" },
  { title: "Elementwise gradient", kind: "chain" },
  { title: "Scalar gradient", kind: "scalar" },
  { title: "Embedding step", kind: "embedding" },
  ...[1, 10, 64, 256, 1024].map((size) => ({
    title: `Scatter, rows of ${size}`,
    kind: /** @type {const} */ ("scatter"),
    size,
  })),
];
