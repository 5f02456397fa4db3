import { floats, ints, spread, tensor } from "./inputs.mjs";

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);
const indicesOf = (shape) =>
  shape.reduce((all, size) => all.flatMap((index) => Array.from({ length: size }, (_, i) => [...index, i])), [[]]);
const offsetOf = (index, shape) => index.reduce((offset, i, axis) => offset * shape[axis] + i, 0);
const zeros = (shape) => Array(product(shape)).fill(0);

/** The naive geometry: for each output element, its channel and the taps that meet the input. */
function slide(input, taps, outputChannels, attrs) {
  const first = attrs.data_format?.startsWith("NC") ? 2 : 1;
  const arrange = (batch, spatial, channel) =>
    first === 2 ? [batch, channel, ...spatial] : [batch, ...spatial, channel];
  const axes = taps.map((count, i) => {
    const [size, stride, dilation] = [input[first + i], attrs.strides[first + i], attrs.dilations?.[first + i] ?? 1];
    const span = (count - 1) * dilation + 1;
    const same = attrs.padding === "SAME" ? Math.max((Math.ceil(size / stride) - 1) * stride + span - size, 0) : 0;
    const [before, after] = attrs.explicit_paddings?.slice(2 * (first + i)) ?? [same >> 1, (same + 1) >> 1];
    return { size, stride, dilation, before, output: Math.floor((size + before + after - span) / stride) + 1 };
  });
  const outputSizes = axes.map(({ output }) => output);
  const shape = arrange(input[0], outputSizes, outputChannels);
  const windows = indicesOf([input[0], outputChannels, ...outputSizes]).map(([batch, channel, ...place]) => ({
    out: offsetOf(arrange(batch, place, channel), shape),
    channel,
    taps: indicesOf(taps).flatMap((tap) => {
      const pixel = axes.map(({ stride, dilation, before }, i) => place[i] * stride + tap[i] * dilation - before);
      const isInside = pixel.every((at, i) => at >= 0 && at < axes[i].size);
      return isInside ? [{ tap, at: (inputChannel) => offsetOf(arrange(batch, pixel, inputChannel), input) }] : [];
    }),
  }));
  return { shape, windows };
}

const channelsOf = (input, attrs) => input.at(attrs.data_format?.startsWith("NC") ? 1 : -1);

/** A case each for a convolution, its input backprop and its filter backprop. */
function convolutionCases([input, filter, attrs, dtype = "float64"], isDepthwise) {
  const [perGroup, last] = filter.slice(-2);
  const filtersPerGroup = last / (channelsOf(input, attrs) / perGroup);
  const { shape, windows } = slide(input, filter.slice(0, -2), isDepthwise ? perGroup * last : last, attrs);
  const [x, w, dy] = [input, filter, shape].map((sizes, phase) => spread(sizes, -3, 3, { dtype, phase }));
  const [y, dx, dw] = [shape, input, filter].map(zeros);
  for (const { out, channel, taps } of windows) {
    const links = isDepthwise
      ? [[Math.floor(channel / last), Math.floor(channel / last), channel % last]]
      : indicesOf([perGroup]).map(([i]) => [Math.floor(channel / filtersPerGroup) * perGroup + i, i, channel]);
    for (const { tap, at } of taps) {
      for (const [inputChannel, ...inFilter] of links) {
        const [i, j] = [at(inputChannel), offsetOf([...tap, ...inFilter], filter)];
        y[out] += x.data[i] * w.data[j];
        dx[i] += dy.data[out] * w.data[j];
        dw[j] += dy.data[out] * x.data[i];
      }
    }
  }
  const gradient = dtype === "float64" && x.data.length < 1000;
  return [
    { inputs: [x, w], attrs, expect: [y], gradient },
    { inputs: [ints(input), w, dy], attrs, expect: [dx], gradient },
    { inputs: [x, ints(filter), dy], attrs, expect: [dw], gradient },
  ];
}

/** A case each for MaxPool, its Grad and its GradGrad, then for AvgPool and its Grad. */
function poolCases([input, attrs]) {
  const ksize = attrs.data_format?.startsWith("NC") ? attrs.ksize.slice(2) : attrs.ksize.slice(1, -1);
  const { shape, windows } = slide(input, ksize, channelsOf(input, attrs), attrs);
  const [x, ddx, dy] = [input, input, shape].map((sizes, phase) => spread(sizes, -2, 2, { phase }));
  const [max, picked, mean, routed, shared] = [shape, shape, shape, input, input].map(zeros);
  for (const { out, channel, taps } of windows) {
    const members = taps.map(({ at }) => at(channel));
    const best = members.reduce((a, b) => (x.data[b] > x.data[a] ? b : a));
    max[out] = x.data[best];
    picked[out] = ddx.data[best];
    routed[best] += dy.data[out];
    for (const member of members) {
      mean[out] += x.data[member] / members.length;
      shared[member] += dy.data[out] / members.length;
    }
  }
  return [
    { inputs: [x], attrs, expect: [max] },
    { inputs: [x, floats(max, shape), dy], attrs, expect: [routed] },
    { inputs: [x, floats(max, shape), ddx], attrs, expect: [picked] },
    { inputs: [x], attrs, expect: [mean] },
    { inputs: [ints(input), dy], attrs, expect: [shared] },
  ];
}

const cases = {};
function add(op, ...more) {
  cases[op] = [...(cases[op] ?? []), ...more];
}
function addEach(ops, settings, casesOf) {
  for (const made of settings.map((setting) => casesOf(setting))) ops.forEach((op, i) => void add(op, made[i]));
}

const valid = { strides: [1, 1, 1, 1], padding: "VALID" };
const same = { strides: [1, 2, 1, 1], padding: "SAME" };
const explicit = { strides: [1, 1, 2, 1], padding: "EXPLICIT", explicit_paddings: [0, 0, 1, 0, 2, 1, 0, 0] };
const channelsFirst = { strides: [1, 1, 1, 2], padding: "SAME", data_format: "NCHW" };

const PLANES = [
  [[2, 4, 3, 2], [2, 2, 2, 3], valid],
  [[1, 4, 5, 2], [3, 2, 2, 1], { ...same, dilations: [1, 1, 3, 1] }],
  [[1, 3, 3, 2], [2, 2, 2, 2], explicit],
  [[2, 2, 3, 4], [2, 3, 2, 3], channelsFirst],
  [[2, 2, 2, 3], [1, 1, 3, 2], valid],
  [[1, 3, 3, 5], [2, 2, 5, 1], same, "float32"],
  [[0, 3, 3, 2], [2, 2, 2, 2], same],
];
addEach(
  ["Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"],
  [
    ...PLANES,
    [[1, 3, 3, 4], [2, 2, 2, 6], same],
    [[1, 2, 2, 4], [1, 1, 2, 4], valid],
    [[1, 3, 3, 2], [2, 2, 2, 2], same, "int32"],
    // More patches than one chunk holds.
    [[2, 18, 15, 32], [4, 4, 32, 1], same],
  ],
  convolutionCases,
);
addEach(
  ["DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"],
  PLANES,
  (setting) => convolutionCases(setting, true),
);
addEach(
  ["Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"],
  [
    [[2, 3, 3, 2, 2], [2, 2, 2, 2, 2], { strides: [1, 2, 1, 1, 1], padding: "SAME", dilations: [1, 1, 2, 1, 1] }],
    [[1, 2, 3, 2, 3], [2, 1, 2, 2, 3], { strides: [1, 1, 1, 1, 1], padding: "VALID", data_format: "NCDHW" }],
  ],
  convolutionCases,
);

addEach(
  ["MaxPool", "MaxPoolGrad", "MaxPoolGradGrad", "AvgPool", "AvgPoolGrad"],
  [
    [[2, 4, 3, 2], { ...valid, ksize: [1, 2, 2, 1] }],
    [[1, 5, 2, 5], { ...same, ksize: [1, 2, 5, 1] }],
    [[2, 2, 3, 4], { ...channelsFirst, ksize: [1, 1, 2, 3] }],
    [[0, 2, 2, 1], { ...valid, ksize: [1, 2, 2, 1] }],
  ],
  poolCases,
);
addEach(["MaxPool", "MaxPoolGrad"], [[[1, 3, 4, 2], { ...explicit, ksize: [1, 2, 3, 1] }]], poolCases);
addEach(
  ["MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad", "AvgPool3D", "AvgPool3DGrad"],
  [[[2, 3, 2, 3, 2], { ksize: [1, 2, 2, 3, 1], strides: [1, 2, 1, 2, 1], padding: "SAME" }]],
  poolCases,
);

const row = (numbers, dtype = "float64") => tensor(dtype, numbers, [1, 1, numbers.length, 1]);
const pairs = { ...valid, ksize: [1, 1, 2, 1] };
const image = spread([1, 3, 3, 2]);
const filter = spread([2, 2, 2, 1]);

add(
  "Conv2D",
  { inputs: [image, spread([2, 2, 3, 1])], attrs: valid, refused: /2 channels but filter\[2,2,3,1\] takes 3/ },
  { inputs: [image, spread([2, 2, 1, 3])], attrs: valid, refused: /multiple of 2/ },
  { inputs: [image, spread([4, 2, 2, 1])], attrs: valid, refused: /spans 4 pixels/ },
  { inputs: [image, spread([0, 2, 2, 1])], attrs: valid, refused: /window's sizes/ },
  { inputs: [image, filter], attrs: { ...valid, strides: [1, 1] }, refused: /must have 4 entries/ },
  { inputs: [image, filter], attrs: { ...valid, strides: [1, 0, 1, 1] }, refused: /between 1 and/ },
  { inputs: [image, filter], attrs: { ...valid, strides: [2, 1, 1, 1] }, refused: { code: "UNIMPLEMENTED" } },
  { inputs: [image, filter], attrs: { ...explicit, padding: "SAME" }, refused: /needs padding EXPLICIT/ },
);
add(
  "Conv2DBackpropInput",
  { inputs: [ints([1, 3]), floats([1, 10], [1, 2, 1, 1]), row([1, 2])], attrs: valid, expect: [[1, 12, 20]] },
  { inputs: [ints([1, 3, 3, 2]), filter, row([1])], attrs: valid, refused: /out_backprop has shape/ },
);
add("DepthwiseConv2dNative", { inputs: [image, spread([2, 2, 1, 2])], attrs: valid, refused: /must be equal/ });
add(
  "MaxPool",
  { inputs: [row([-3, -5, 4], "int64")], attrs: pairs, expect: [[-3, 4]] },
  { inputs: [row([1, Number.NaN, 2, 3])], attrs: pairs, expect: [[1, 2, 3]], gradient: false },
  { inputs: [image], attrs: { ...explicit, ksize: [1, 2, 2, 1] }, refused: /only padding/ },
  { inputs: [image], attrs: { ...valid, ksize: [1, 1, 1, 2] }, refused: { code: "UNIMPLEMENTED" } },
);
add(
  "MaxPoolGrad",
  { inputs: [row([7, 7, 7]), row([7, 7]), row([1, 2])], attrs: pairs, expect: [[1, 2, 0]], gradient: false },
  { inputs: [row([1, 2, 3]), row([2, 3]), row([1])], attrs: pairs, refused: /grad has shape/ },
);
add("AvgPoolGrad", { inputs: [ints([1, 3]), row([1, 2])], attrs: pairs, refused: /must hold 4 sizes/ });

const corners = { align_corners: true };
const centres = { half_pixel_centers: true };
const single = (shape) => spread(shape, -2, 2, { dtype: "float32" });

add(
  "ResizeBilinear",
  { inputs: [row([0, 12]), ints([1, 4])], expect: [[0, 6, 12, 12]] },
  { inputs: [row([0, 12], "int32"), ints([1, 4])], attrs: corners, expect: [[0, 4, 8, 12]] },
  { inputs: [floats([0, 12], [1, 2, 1, 1]), ints([4, 1])], attrs: centres, expect: [[0, 3, 9, 12]] },
  { inputs: [row([1, Infinity]), ints([1, 2])], expect: [[1, Infinity]], gradient: false },
  { inputs: [single([2, 3, 4, 2]), ints([5, 3])], attrs: centres },
  { inputs: [image, ints([2, 2])], attrs: { ...corners, ...centres }, refused: /cannot both be true/ },
  { inputs: [image, ints([0, 2])], refused: /at least 1/ },
);
add(
  "ResizeBilinearGrad",
  { inputs: [row([1, 2, 4, 8], "float32"), row([0, 0])], expect: [[2, 13]] },
  { inputs: [single([2, 2, 5, 2]), single([2, 3, 3, 2])], attrs: corners },
  { inputs: [single([2, 2, 2, 2]), image], refused: /same batch size and channels/ },
);
add(
  "ResizeNearestNeighbor",
  { inputs: [row([1, 2, 3]), ints([1, 2])], expect: [[1, 2]] },
  { inputs: [row([1, 2, 3]), ints([1, 2])], attrs: centres, expect: [[1, 3]] },
  { inputs: [row([1, 2], "int64"), ints([2, 3])], attrs: corners, expect: [[1, 2, 2, 1, 2, 2]] },
  { inputs: [spread([2, 3, 4, 2]), ints([5, 3])] },
);
add(
  "ResizeNearestNeighborGrad",
  { inputs: [row([1, 2, 4, 8]), ints([1, 2])], expect: [[3, 12]] },
  { inputs: [spread([2, 5, 3, 2]), ints([3, 4])], attrs: centres },
);

export default cases;
