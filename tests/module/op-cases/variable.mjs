import { floats, handle, ref } from "./inputs.mjs";

const start = floats([1, 2]);
const change = floats([10, 20]);
const declared = [{ inputs: [], attrs: { dtype: "float64", shape: [2] }, fed: start, expect: [[1, 2]] }];

const writes = (kind, after) => [
  { inputs: [kind(start), change], state: [after] },
  {
    inputs: [kind(start), floats([1, 2, 3])],
    attrs: after[0] === 10 ? { validate_shape: true } : {},
    refused: /shape/,
  },
];

const descent = (kind) => [
  { inputs: [kind(start), floats(0.5), change], state: [[-4, -8]] },
  { inputs: [kind(start), start, change], refused: /alpha must have rank 0/ },
  { inputs: [kind(start), floats(1), floats([1])], refused: /the gradient has \[1\]/ },
];

// The velocity becomes 0.5 · [2, 4] + [10, 20].
const momentum = (kind) => {
  const inputs = [kind(start), kind(floats([2, 4])), floats(0.1), change, floats(0.5)];
  return [
    {
      inputs,
      state: [
        [-0.1, -0.2],
        [11, 22],
      ],
    },
    { inputs, attrs: { use_nesterov: true }, state: [[-0.55, -1.1]] },
  ];
};

// Adam's first step moves each element by the rate, whatever the size of its gradient.
const adam = (kind) => {
  const settings = [0.5, 0.75, 0.1, 0.5, 0.75, 0].map((number) => floats(number));
  const inputs = [kind(start), kind(floats([0, 0])), kind(floats([0, 0])), ...settings, change];
  return [
    {
      inputs,
      state: [
        [0.9, 1.9],
        [5, 10],
        [25, 100],
      ],
    },
    { inputs, attrs: { use_nesterov: true }, state: [[0.85, 1.85]] },
  ];
};

export default {
  VariableV2: declared,
  VarHandleOp: [{ ...declared[0], expect: [] }],
  ReadVariableOp: [{ inputs: [handle(start)], expect: [[1, 2]] }],
  VariableShape: [{ inputs: [handle(start)], expect: [[2]] }],
  VarIsInitializedOp: [{ inputs: [handle(start)], expect: [true] }],
  IsVariableInitialized: [{ inputs: [ref(start)], expect: [true] }],
  Assign: writes(ref, [10, 20]),
  AssignAdd: writes(ref, [11, 22]),
  AssignSub: writes(ref, [-9, -18]),
  AssignVariableOp: writes(handle, [10, 20]),
  AssignAddVariableOp: writes(handle, [11, 22]),
  AssignSubVariableOp: writes(handle, [-9, -18]),
  ApplyGradientDescent: descent(ref),
  ResourceApplyGradientDescent: descent(handle),
  ApplyMomentum: momentum(ref),
  ResourceApplyMomentum: momentum(handle),
  ApplyAdam: adam(ref),
  ResourceApplyAdam: adam(handle),
};
