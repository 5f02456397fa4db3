import { floats, ints, spread, tensor } from "./inputs.mjs";

const { log, LN2 } = Math;
/** Their softmax is [¼, ¾] and [½, ½]. */
const logits = floats([0, log(3), 1000, 1000], [2, 2]);
const cube = ints([1, 2, 3, 4], [1, 2, 2]);

const singles = (values, shape) => tensor("float32", values, shape);
const someSingles = (shape, phase, low = -2) => spread(shape, low, 2, { dtype: "float32", phase });
const positives = (count) => Array.from({ length: count }, (_, phase) => someSingles([2], phase, 0.5));
const LAYOUTS = { NHWC: [3, 1, 2, 2], NCHW: [2, 2, 1, 3], NCDHW: [2, 2, 1, 2, 1] };

/** A case for each data format, in training and in inference. */
const eachMode = (formats, inputsFor, attrs) =>
  formats.flatMap((data_format) =>
    [true, false].map((is_training) => ({
      inputs: inputsFor(LAYOUTS[data_format]),
      attrs: { data_format, is_training, epsilon: 0.1, ...attrs },
    })),
  );

/** One channel of mean 3 and variance 4, and a scale of 4. */
const channel = [singles([1, 5], [2, 1, 1, 1]), singles([4])];

const batchNorm = (formats) => [
  {
    inputs: [...channel, singles([1]), singles([], [0]), singles([], [0])],
    attrs: { epsilon: 0 },
    expect: [[-3, 5], 3, 8, 3, 4],
  },
  {
    inputs: [...channel, singles([1]), singles([1]), singles([16])],
    attrs: { epsilon: 0, exponential_avg_factor: 0.5 },
    expect: [[-3, 5], 2, 12],
  },
  {
    inputs: [...channel, singles([1]), singles([1]), singles([16])],
    attrs: { epsilon: 0, is_training: false },
    expect: [[1, 5], 1, 16],
  },
  ...eachMode(formats, (shape) => [someSingles(shape, 0), ...positives(4)], { exponential_avg_factor: 0.25 }),
  { inputs: [channel[0], ...positives(4)], refused: /scale has 2 elements, but must have 1/ },
];

const batchNormGrad = (formats, ...unused) => [
  {
    inputs: [singles([1, 2], [2, 1, 1, 1]), ...channel, singles([3]), singles([4]), ...unused],
    attrs: { epsilon: 0, is_training: false },
    expect: [[2, 4], 1, 3, [], []],
  },
  ...eachMode(formats, (shape) => [someSingles(shape, 1), someSingles(shape, 0), ...positives(3), ...unused]),
  { inputs: [someSingles(LAYOUTS.NHWC, 0), channel[0], ...positives(3), ...unused], refused: /the shape of x/ },
];

export default {
  LRN: [
    { inputs: [singles([3, 4, 0], [1, 1, 1, 3])], attrs: { depth_radius: 1, bias: 0 }, expect: [[0.6, 0.8, 0]] },
    { inputs: [someSingles([1, 2, 1, 4], 0)], attrs: { alpha: 0.3, beta: 0.75 } },
  ],
  BiasAddV1: [{ inputs: [floats([1, 2, 3, 4], [2, 2]), floats([10, 20])], expect: [[11, 22, 13, 24]] }],
  Softmax: [
    { inputs: [logits], expect: [[0.25, 0.75, 0.5, 0.5]] },
    { inputs: [spread([2, 2, 3])] },
    { inputs: [singles(Array(3000).fill(7), [600, 5])], expect: [Array(3000).fill(0.2)], gradient: false },
    { inputs: [floats([], [2, 0])], expect: [[]] },
    { inputs: [floats(1)], refused: /rank/ },
  ],
  LogSoftmax: [
    { inputs: [logits], expect: [[log(0.25), log(0.75), -LN2, -LN2]] },
    { inputs: [floats([0, -2000])], expect: [[0, -2000]] },
  ],
  SoftmaxCrossEntropyWithLogits: [
    {
      inputs: [logits, floats([1, 0, 0.5, 0.5], [2, 2])],
      expect: [
        [log(4), LN2],
        [-0.75, 0.75, 0, 0],
      ],
    },
    { inputs: [spread([2, 3]), spread([1, 3], 0, 1)] },
    { inputs: [spread([2, 3]), spread([2, 1], 0, 1)] },
    { inputs: [spread([3]), spread([3], 0, 1)], refused: /matrix/ },
  ],
  SparseSoftmaxCrossEntropyWithLogits: [
    {
      inputs: [logits, ints([0, 1])],
      expect: [
        [log(4), LN2],
        [-0.75, 0.75, 0.5, -0.5],
      ],
    },
    { inputs: [logits, tensor("int64", [0, 2])], refused: /labels\[1\] = 2 is not in \[0, 2\)/ },
    { inputs: [logits, ints([0])], refused: /one class for each row/ },
  ],
  L2Loss: [
    { inputs: [floats([1, 2, 3, 4], [2, 2])], expect: [15] },
    { inputs: [floats([], [0])], expect: [0] },
  ],
  BiasAdd: [
    { inputs: [cube, ints([10, 20])], expect: [[11, 22, 13, 24]] },
    { inputs: [cube, ints([10, 20])], attrs: { data_format: "NCHW" }, expect: [[11, 12, 23, 24]] },
    { inputs: [spread([2, 3]), spread([3])] },
    { inputs: [spread([2, 3, 2, 2]), spread([3])], attrs: { data_format: "NCHW" } },
    { inputs: [cube, ints([10])], refused: /bias has 1 elements, but must have 2/ },
  ],
  BiasAddGrad: [
    { inputs: [cube], expect: [[4, 6]] },
    { inputs: [floats([1, 2, 3, 4], [1, 2, 2])], attrs: { data_format: "NCHW" }, expect: [[3, 7]] },
  ],
  FusedBatchNorm: batchNorm(["NHWC"]),
  FusedBatchNormV2: batchNorm(["NCHW"]),
  FusedBatchNormV3: batchNorm(["NHWC", "NCDHW"]),
  FusedBatchNormGrad: batchNormGrad(["NHWC"]),
  FusedBatchNormGradV2: batchNormGrad(["NCHW"]),
  FusedBatchNormGradV3: batchNormGrad(["NHWC", "NCDHW"], singles(0)),
};
