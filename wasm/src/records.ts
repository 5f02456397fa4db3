/** Describes a graph as the plain data that file formats read and write. Mirrors core/graph/records.h and attr.h. */
import type { FixedWidthDType, TensorData } from "./dtypes.ts";

/** A GraphDef identifies a dtype by this number, whether or not the core can compute with the dtype. */
type DTypeNumber = number;

/** An unknown size is -1, and a shape of unknown rank is null. */
export type ShapeRecord = readonly number[] | null;

/** Strings are bytes in the core. A JS string stands for its UTF-8. */
export type Bytes = Uint8Array | string;

export type ElementsRecord =
  | { [D in FixedWidthDType]: { dtype: D; data: TensorData[D] } }[FixedWidthDType]
  | { dtype: "string"; data: readonly Bytes[] };

/**
 * `data` may hold fewer elements than the shape: the last one repeats, and none at all means zeros.
 * The core expands it, after checking the size against its limit.
 */
export type TensorRecord = ElementsRecord & { shape: readonly number[] };

/**
 * Holds a tensor as a file stores it, in little-endian bytes at any alignment, which go into the core in one copy. Like
 * `data`, `bytes` may hold fewer elements than the shape.
 */
export interface StoredTensorRecord {
  dtype: FixedWidthDType;
  shape: readonly number[];
  bytes: Uint8Array;
}

/** The core accepts either form, and always returns a TensorRecord. */
export type AnyTensorRecord = TensorRecord | StoredTensorRecord;

/** Holds an attribute that the core keeps without interpreting it. */
export interface OpaqueRecord {
  /** Holds the serialised AttrValue. It is empty for a reference to a function that the core has written. */
  bytes: Uint8Array;
  /** This text is shown to users. It is the name of a referenced function, or `[f, g]` for a list of them. */
  summary: string;
}

/** An empty list of any kind serves as an empty list of every other. */
export type AttrRecord =
  | { kind: "integer"; value: bigint }
  | { kind: "real"; value: number }
  | { kind: "boolean"; value: boolean }
  | { kind: "string"; value: Bytes }
  | { kind: "dtype"; value: DTypeNumber }
  | { kind: "shape"; value: ShapeRecord }
  | { kind: "tensor"; value: AnyTensorRecord }
  | { kind: "integers"; value: readonly bigint[] }
  | { kind: "reals"; value: readonly number[] }
  | { kind: "strings"; value: readonly Bytes[] }
  | { kind: "dtypes"; value: readonly DTypeNumber[] }
  | { kind: "shapes"; value: readonly ShapeRecord[] }
  | { kind: "opaque"; value: OpaqueRecord };

export interface NodeRecord {
  name: string;
  op: string;
  /** The inputs are spelt as in the file: `a`, `a:1` or `^a`. */
  inputs: readonly string[];
  device: string;
  attrs: readonly (readonly [name: string, value: AttrRecord])[];
  /** Holds the attributes that the node passes to functions. `f:0:T` is the `T` of the first function in its `f`. */
  functionAttrs?: NodeRecord["attrs"];
  /** Holds the serialised fields of the NodeDef that the core does not use. */
  extra: Uint8Array;
}

/**
 * A function's tensors are spelt as in a FunctionDef: `param`, or `node:output:index`. A param or result that is a list
 * has a `listAttr`, which names the function's attribute that holds its length or its dtypes.
 */
export interface FunctionRecord {
  name: string;
  params: readonly { name: string; dtype: DTypeNumber; isRef: boolean; listAttr?: string }[];
  nodes: readonly NodeRecord[];
  results: readonly { name: string; dtype: DTypeNumber; source: string; listAttr?: string }[];
  /** Names the nodes that run whether or not a result needs them. */
  effects: readonly string[];
  defaultAttrs?: NodeRecord["attrs"];
}

/** Defines the gradient of the nodes whose `_gradient_op_type` is `opType`. */
export interface RegisteredGradientRecord {
  opType: string;
  /** Names the gradient function, which takes the gradient of each output of such a node, and then the captures. */
  function: string;
  /** Names each captured forward tensor and the function that holds it. An empty function name means the top level. */
  captures: readonly { function: string; tensor: string }[];
  /** Says, for each result of the function, which input of the node it is the gradient of. */
  inputs: readonly number[];
}

export interface GraphRecord {
  nodes: readonly NodeRecord[];
  functions: readonly FunctionRecord[];
  registeredGradients: readonly RegisteredGradientRecord[];
  functionGradients: readonly { function: string; gradient: string }[];
  /** The meaning of an empty shape depends on this producer version of the GraphDef. */
  producer: number;
  /** Holds the serialised parts of the file that the core does not use. */
  extra: Uint8Array;
}

/** Holds what a checkpoint's index says about one tensor. */
export interface CheckpointEntryRecord {
  key: string;
  dtype: DTypeNumber;
  shape: readonly bigint[];
  /** The checksum covers the tensor's elements. It is 0 if the tensor is stored in slices. */
  checksum: number;
  /** Names the variable that was saved, if the checkpoint is object-based and records the name. */
  variableName: string;
}
