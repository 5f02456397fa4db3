// The convolution kernels, against their definition. Sums of small integers are exact, in Winograd's method too.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { randomSource, wholeNumbers } from "./support.mjs";

const positions = (count) => Array.from({ length: count }, (_, i) => i);

/** For one axis, each output position and tap that meet a pixel of the image, with that pixel. */
const meetings = ({ size, taps, stride, dilation, before }, outputs) =>
  positions(outputs)
    .flatMap((output) => positions(taps).map((tap) => [output, tap, output * stride + tap * dilation - before]))
    .filter(([, , pixel]) => pixel >= 0 && pixel < size);

/** The output, and the gradients of the input and the filter. */
function byDefinition({ axes, groups, isDepthwise }, x, filter, dy) {
  const [[batch, height, width, channels], [, rows, columns, outputs]] = [x.shape, dy.shape];
  const [y, dx, dfilter] = [dy, x, filter].map(({ data }) => new Float64Array(data.length));
  const [inputsPerGroup, outputsPerGroup] = [channels / groups, outputs / groups];
  const pairs = meetings(axes[0], rows).flatMap((down) => meetings(axes[1], columns).map((across) => [down, across]));
  for (let image = 0; image < batch; image++) {
    for (const [[row, rowTap, top], [column, columnTap, left]] of pairs) {
      for (let k = 0; k < inputsPerGroup * outputs; k++) {
        const [input, output] = [Math.floor(k / outputs), k % outputs];
        const channel = Math.floor(output / outputsPerGroup) * inputsPerGroup + input;
        const i = ((image * height + top) * width + left) * channels + channel;
        const f = (rowTap * axes[1].taps + columnTap) * (isDepthwise ? outputs : inputsPerGroup * outputs) + k;
        const o = ((image * rows + row) * columns + column) * outputs + output;
        y[o] += x.data[i] * filter.data[f];
        dx[i] += dy.data[o] * filter.data[f];
        dfilter[f] += x.data[i] * dy.data[o];
      }
    }
  }
  return [y, dx, dfilter];
}

/** `spoil` may change the input and the output's gradient before they are used. */
function check(setting, random, spoil = () => {}) {
  const { dtype = "float32", batch, axes, channels, outputs, groups, isDepthwise } = setting;
  const graph = new Graph();
  const s = graph.root;
  const taps = axes.map((axis) => axis.taps);
  const x = wholeNumbers(random, [batch, ...axes.map(({ size }) => size), channels], dtype);
  const filterSizes = isDepthwise ? [channels, outputs / channels] : [channels / groups, outputs];
  const filter = wholeNumbers(random, [...taps, ...filterSizes], dtype);
  const [input, weights] = [x, filter].map(({ shape }) => s.placeholder(dtype, shape));
  // As in an ONNX model, the filter may come through a transpose, which the plan turns into strides.
  const stored = s.add(s.transpose(weights, [3, 2, 0, 1]), 0);
  const given = random.pick([weights, s.transpose(s.reshape(s.reshape(stored, [-1]), stored.shape), [2, 3, 1, 0])]);
  const [y] = s.addOp(isDepthwise ? "DepthwiseConv2dNative" : "Conv2D", [input, given], {
    strides: [1, ...axes.map(({ stride }) => stride), 1],
    dilations: [1, ...axes.map(({ dilation }) => dilation), 1],
    padding: "EXPLICIT",
    explicit_paddings: [0, 0, ...axes.flatMap(({ before, after }) => [before, after]), 0, 0],
  }).outputs;
  const dy = wholeNumbers(random, y.shape, dtype);
  spoil(x, dy);
  const gradients = graph.addGradients([y], [input, weights], { seeds: [s.constant(dy)] });
  const session = new Session(graph);
  const results = session.run(
    [y, ...gradients],
    new Map([
      [input, x],
      [weights, filter],
    ]),
  );
  byDefinition(setting, x, filter, dy).forEach((wanted, part) => {
    if (part === 2 && !x.data.every(Number.isFinite)) return; // A zero of the padding times an infinity is NaN.
    const wrong = wanted.findIndex((value, i) => !Object.is(value + 0, results[part].data[i] + 0));
    assert.equal(
      wrong,
      -1,
      `part ${part}: ${results[part].data[wrong]}, not ${wanted[wrong]}, in ${JSON.stringify(setting)}`,
    );
  });
  for (const each of [session, graph]) each.dispose();
}

function anyAxis({ below, pick }) {
  const axis = { taps: pick([1, 1, 2, 3, 3, 5]), stride: pick([1, 1, 2, 3, 7]), dilation: pick([1, 1, 1, 2, 9]) };
  const [before, after] = [pick([0, 0, 1, 2, 11]), pick([0, 0, 1, 3])];
  return { ...axis, before, after, size: Math.max((axis.taps - 1) * axis.dilation + 1 - before - after, 1) + below(9) };
}

const winogradAxis = ({ below }, size) => ({
  size,
  taps: 3,
  stride: 1,
  dilation: 1,
  before: below(3),
  after: below(4),
});

test("Conv2D and its gradients are exact for any window, padding and groups", () => {
  const random = randomSource(11);
  const { pick } = random;
  for (let trial = 0; trial < 150; trial++) {
    const groups = pick([1, 1, 2, 3]);
    const [channels, outputs] = [groups * pick([1, 3, 4, 9, 64]), groups * pick([1, 5, 16, 19])];
    const dtype = pick(["float32", "float32", "float64", "int32"]);
    check({ dtype, batch: pick([1, 2]), axes: [anyAxis(random), anyAxis(random)], channels, outputs, groups }, random);
  }
});

test("a depthwise convolution and its gradients are exact for any window and padding", () => {
  const random = randomSource(12);
  const { pick } = random;
  for (let trial = 0; trial < 150; trial++) {
    const channels = pick([1, 3, 4, 16, 39]);
    const sizes = { batch: pick([1, 3]), channels, outputs: channels * pick([1, 1, 2]), groups: channels };
    const dtype = pick(["float32", "float32", "float64"]);
    check({ dtype, ...sizes, axes: [anyAxis(random), anyAxis(random)], isDepthwise: true }, random);
  }
});

test("a 3 × 3 convolution is exact across the edges of Winograd's tiles and blocks", () => {
  const random = randomSource(13);
  const { pick } = random;
  for (let trial = 0; trial < 16; trial++) {
    const axes = [pick([7, 8, 25]), pick([9, 10])].map((size) => winogradAxis(random, size));
    check({ batch: pick([1, 3]), axes, channels: pick([16, 20, 68]), outputs: pick([16, 36]), groups: 1 }, random);
  }
});

test("an infinity or NaN in a 3 × 3 convolution reaches only its own windows, and an infinity stays one", () => {
  const random = randomSource(14);
  for (const odd of [Infinity, -Infinity, Number.NaN]) {
    const axes = [9, 10].map((size) => winogradAxis(random, size));
    check({ batch: 1, axes, channels: 16, outputs: 16, groups: 1 }, random, (...tensors) => {
      for (const { data } of tensors) data[random.below(data.length)] = odd;
    });
  }
});

test("a batch that is padded in several parts gives the same sums", () => {
  const axes = [300, 400].map((size) => ({ size, taps: 2, stride: 1, dilation: 1, before: 1, after: 0 }));
  check({ batch: 3, axes, channels: 3, outputs: 1, groups: 1 }, randomSource(15));
});

test("a 1 × 1 convolution with channels first gives in a plain run what it gives with channels last", () => {
  const random = randomSource(11);
  for (let round = 0; round < 40; round++) {
    const dtype = random.pick(["float32", "float64"]);
    const [batch, channels, outputs] = [random.pick([1, 3]), random.pick([1, 5, 40]), random.pick([1, 7, 33])];
    const sizes = random.pick([
      [1, 1],
      [9, 7],
      [2, 5, 3],
    ]);
    const graph = new Graph();
    const s = graph.root;
    const [x, dy] = [channels, outputs].map((count) => s.placeholder(dtype, [batch, count, ...sizes]));
    const filter = s.placeholder(dtype, [...sizes.map(() => 1), channels, outputs]);
    const [op, data_format] = sizes.length === 2 ? ["Conv2D", "NCHW"] : ["Conv3D", "NCDHW"];
    const [y] = s.addOp(op, [x, filter], { strides: x.shape.map(() => 1), padding: "VALID", data_format }).outputs;
    const fetches = [y, ...graph.addGradients(y, [x, filter], { seeds: [dy] })];
    const feeds = [x, filter, dy].map((input) => [input, wholeNumbers(random, input.shape, dtype)]);
    const [plain, optimised] = [false, true].map((optimize) => new Session(graph, { optimize }).run(fetches, feeds));
    assert.deepEqual(plain, optimised);
  }
});
