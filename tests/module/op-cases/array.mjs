import { floats, ints, spread, tensor } from "./inputs.mjs";

const longs = (nested, shape) => tensor("int64", nested, shape);
const gives = (inputs, expect, attrs) => ({ inputs, expect, attrs });
const refuses = (inputs, refused, attrs) => ({ inputs, refused, attrs });

const row = floats([1, 2, 3]);
const grid = floats([1, 2, 3, 4, 5, 6], [2, 3]);
const cube = spread([2, 3, 4]);
const pairs = (...margins) => ints(margins, [margins.length / 2, 2]);
const subscript = (begin, end, strides) => [ints(begin), ints(end), ints(strides)];

const pixels = floats([1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 2, 2]);

export default {
  Roll: [
    gives([grid, ints(1), ints(1)], [[3, 1, 2, 6, 4, 5]]),
    gives([grid, ints([-1, 5, 1]), ints([-1, 0, 1])], [[4, 5, 6, 1, 2, 3]]),
    refuses([grid, ints([1, 2]), ints(1)], /vectors of one length/),
  ],
  ReverseSequence: [
    gives([grid, longs([2, 3])], [[2, 1, 3, 6, 5, 4]], { seq_dim: 1 }),
    gives([grid, ints([0, 2, 1])], [[1, 5, 3, 4, 2, 6]], { seq_dim: 0, batch_dim: 1 }),
    refuses([grid, longs([2, 4])], /4 is not in \[0, 3\]/, { seq_dim: 1 }),
  ],
  SpaceToDepth: [
    gives([floats([1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 4, 1])], [[1, 2, 5, 6, 3, 4, 7, 8]], { block_size: 2 }),
    gives([pixels], [[1, 5, 2, 6, 3, 7, 4, 8]], { block_size: 2, data_format: "NCHW" }),
    refuses([pixels], /not divisible by 3/, { block_size: 3 }),
  ],
  DepthToSpace: [
    gives([floats([1, 2, 5, 6, 3, 4, 7, 8], [1, 1, 2, 4])], [[1, 2, 3, 4, 5, 6, 7, 8]], { block_size: 2 }),
    gives([floats([1, 5, 2, 6, 3, 7, 4, 8], [1, 8, 1, 1])], [[...pixels.data]], { block_size: 2, data_format: "NCHW" }),
  ],
  MatrixDiagPartV3: [
    gives([grid, ints(1), floats(0)], [[2, 6]]),
    gives([cube, ints([-1, -1]), floats(0)]),
    refuses([grid, ints([0, 1]), floats(0)], /one diagonal at a time/),
    refuses([grid, ints(3), floats(0)], /has no diagonal 3/),
  ],
  MatrixSetDiagV3: [
    gives([grid, floats([9]), ints(-1)], [[1, 2, 3, 9, 5, 6]]),
    refuses([grid, row, ints(0)], /needs \[2\]/),
  ],
  MatrixDiagV3: [
    gives([floats([1, 2]), ints(1), ints(-1), ints(-1), floats(9)], [[9, 1, 9, 9, 9, 2, 9, 9, 9]]),
    gives([floats([1, 2]), ints(0), ints(3), ints(-1), floats(0)], [[1, 0, 0, 2, 0, 0]]),
    refuses([row, ints(0), ints(2), ints(2), floats(0)], /needs \[2\]/),
  ],
  Shape: [gives([cube], [[2, 3, 4]]), gives([row], [[3]], { out_type: "int64" })],
  ShapeN: [gives([grid, row], [[2, 3], [3]])],
  Size: [gives([cube], [24])],
  Rank: [gives([cube], [3])],
  BroadcastArgs: [gives([ints([2, 1]), ints([3])], [[2, 3]]), refuses([ints([2]), ints([3])], /Incompatible/)],
  BroadcastGradientArgs: [gives([ints([2, 1]), ints([3])], [[1], [0]])],
  ConcatOffset: [
    gives(
      [ints(-1), ints([2, 3]), ints([2, 5]), ints([2, 1])],
      [
        [0, 0],
        [0, 3],
        [0, 8],
      ],
    ),
    refuses([ints(0), ints([2, 3]), ints([2, 5])], /cannot be joined/),
  ],

  Reshape: [gives([grid, ints([-1, 2])], [[1, 2, 3, 4, 5, 6]]), refuses([grid, ints([4])], /cannot reshape/)],
  ExpandDims: [gives([row, ints(-1)], [[1, 2, 3]]), refuses([row, ints(2)], /cannot insert/)],
  Squeeze: [gives([spread([1, 2, 1])]), refuses([grid], /cannot squeeze/, { squeeze_dims: [0] })],

  Fill: [gives([ints([1, 2]), floats(7)], [[7, 7]]), refuses([ints([-2]), floats(7)], /negative/)],
  BroadcastTo: [gives([row, ints([2, 3])], [[1, 2, 3, 1, 2, 3]]), refuses([row, ints([2])], /cannot broadcast/)],
  Tile: [
    gives([floats([[1], [2]]), ints([2, 2])], [[1, 1, 2, 2, 1, 1, 2, 2]]),
    gives([cube, longs([1, 2, 1])]),
    gives([row, ints([0])], [[]]),
    gives([floats(4), ints([])], [4]),
    refuses([row, ints([-1])], /negative/),
  ],
  Range: [gives([ints(5), ints(0), ints(-2)], [[5, 3, 1]]), refuses([ints(0), ints(1), ints(0)], /must not be 0/)],
  LinSpace: [
    gives([floats(1), floats(2), ints(3)], [[1, 1.5, 2]]),
    gives([floats(1), floats(2), ints(1)], [[1]]),
    refuses([floats(1), floats(2), ints(0)], /positive/),
  ],
  OneHot: [
    gives([ints([1, -1, 2]), ints(2), floats(5), floats(3)], [[3, 5, 3, 3, 3, 3]]),
    gives([longs([1, 0, 1]), ints(2), floats(1), floats(0)], [[0, 1, 0, 1, 0, 1]], { axis: 0 }),
    refuses([ints([0]), ints(-1), floats(1), floats(0)], /negative/),
  ],

  Slice: [gives([grid, ints([1, 1]), ints([1, -1])], [[5, 6]]), refuses([row, ints([2]), ints([2])], /too large/)],
  StridedSlice: [
    gives([grid, ...subscript([0, -1], [9, -9], [1, -2])], [[3, 1, 6, 4]]),
    gives([grid, ...subscript([-1, 0], [0, 0], [1, -1])], [[6, 5, 4]], {
      shrink_axis_mask: 1,
      begin_mask: 2,
      end_mask: 2,
    }),
    gives([grid, ...subscript([0, 0, 1], [0, 0, 2], [1, 1, 1])], [[2, 5]], { ellipsis_mask: 1, new_axis_mask: 2 }),
    gives([row, ...subscript([2], [1], [1])], [[]]),
    gives([row, longs([1]), longs([2 ** 62]), longs([2 ** 62])], [[2]]),
    refuses([row, ...subscript([0], [1], [0])], /non-zero/),
    refuses([row, ...subscript([3], [4], [1])], /out of bounds/, { shrink_axis_mask: 1 }),
    refuses([row, ...subscript([0, 0], [1, 1], [1, 1])], /indexes 2 axes/),
    refuses([grid, ...subscript([0, 0], [1, 1], [1, 1])], /one ellipsis/, { ellipsis_mask: 3 }),
  ],
  StridedSliceGrad: [
    gives([ints([5]), ...subscript([4], [0], [-2]), floats([1, 2])], [[0, 0, 2, 0, 1]]),
    refuses([ints([5]), ...subscript([4], [0], [-2]), row], /the slice has shape/),
  ],
  MatrixBandPart: [
    gives([grid, longs(0), longs(1)], [[1, 2, 0, 0, 5, 6]]),
    gives([grid, ints(-1), ints(0)], [[1, 0, 0, 4, 5, 0]]),
    gives([spread([2, 4, 2]), ints(1), ints(0)]),
    refuses([grid, ints(3), ints(0)], /at most 2/),
  ],

  Pad: [gives([row, pairs(1, 2)], [[0, 1, 2, 3, 0, 0]]), refuses([row, pairs(-1, 0)], /negative/)],
  PadV2: [gives([grid, pairs(0, 0, 1, 0), floats(9)], [[9, 1, 2, 3, 9, 4, 5, 6]])],
  MirrorPad: [
    gives([grid, pairs(1, 0, 2, 1)], [[6, 5, 4, 5, 6, 5, 3, 2, 1, 2, 3, 2, 6, 5, 4, 5, 6, 5]], { mode: "REFLECT" }),
    gives([row, pairs(3, 1)], [[3, 2, 1, 1, 2, 3, 3]], { mode: "SYMMETRIC" }),
    refuses([row, pairs(3, 0)], /too large/, { mode: "REFLECT" }),
  ],
  MirrorPadGrad: [
    gives([floats([1, 2, 4, 8, 16]), pairs(1, 1)], [[2, 21, 8]], { mode: "REFLECT" }),
    gives([spread([4, 5]), pairs(1, 1, 2, 0)], undefined, { mode: "SYMMETRIC" }),
    refuses([row, pairs(2, 0)], /too large/, { mode: "SYMMETRIC" }),
  ],

  Transpose: [
    gives([grid, ints([1, 0])], [[1, 4, 2, 5, 3, 6]]),
    gives([cube, ints([-1, 0, 1])]),
    refuses([grid, ints([0, 0])], /twice/),
  ],
  InvertPermutation: [gives([ints([2, 0, 1])], [[1, 2, 0]])],
  ReverseV2: [gives([grid, ints([-1])], [[3, 2, 1, 6, 5, 4]]), refuses([grid, ints([1, -1])], /more than once/)],
  SpaceToBatchND: [
    gives([grid, ints([2]), pairs(1, 0)], [[0, 2, 0, 5, 1, 3, 4, 6]]),
    gives([spread([1, 3, 4, 2]), longs([2, 3]), pairs(0, 1, 1, 1)]),
    refuses([grid, ints([2]), pairs(0, 0)], /not divisible/),
  ],
  BatchToSpaceND: [
    gives([grid, ints([2]), pairs(1, 0)], [[4, 2, 5, 3, 6]]),
    refuses([grid, ints([2]), pairs(4, 3)], /cannot remove/),
    refuses([grid, ints([0]), pairs(0, 0)], /positive/),
  ],

  Concat: [gives([ints(-1), grid, floats([[7], [8]])], [[1, 2, 3, 7, 4, 5, 6, 8]])],
  ConcatV2: [
    gives([row, floats([4]), ints(0)], [[1, 2, 3, 4]]),
    refuses([grid, spread([1, 2]), ints(0)], /may differ/),
  ],
  Split: [
    gives(
      [ints(-1), grid],
      [
        [1, 4],
        [2, 5],
        [3, 6],
      ],
      { num_split: 3 },
    ),
    refuses([ints(1), grid], /evenly divide/, { num_split: 2 }),
  ],
  SplitV: [gives([row, ints([-1, 1]), ints(0)], [[1, 2], [3]], { num_split: 2 })],
  Pack: [gives([row, floats([4, 5, 6])], [[1, 4, 2, 5, 3, 6]], { axis: -1 }), refuses([row, grid], /same shape/)],
  Unpack: [
    gives(
      [grid],
      [
        [1, 2, 3],
        [4, 5, 6],
      ],
      { num: 2 },
    ),
    refuses([grid], /must be 2/, { num: 3 }),
  ],
};
