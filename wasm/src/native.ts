/**
 * Defines the data that crosses between JavaScript and the core. The functions of wasm/bindings/ name these types in
 * their signatures, from which the build writes wasm/generated/native.ts.
 */
import type { AttrKind, DerivativeKind, ErrorCode, Fate, NodeKind } from "../generated/constants.ts";
import type { AnyTensorRecord, AttrRecord, GraphRecord, NodeRecord, ShapeRecord, TensorRecord } from "./records.ts";

export type { DiagnosisRecord, GradientCheckRecord, NonFiniteRecord } from "./diagnosis-records.ts";
export type { OnnxModel, WrittenGraph } from "./onnx/records.ts";
export type * from "./records.ts";
export type { DerivativeKind, NodeKind };

export type Handle = number;
export type NodeId = number;
export type ScopeId = number;
export type OutputId = readonly [node: NodeId, index: number];
export type Reference = string | OutputId;

/** Holds a tensor or a literal. The core picks a literal's dtype unless `dtype` is set. */
export interface ValueRecord {
  elements: AnyTensorRecord;
  literal: boolean;
  dtype?: string;
  /** Is true if the caller passed a typed array alone, without a dtype. */
  bare?: boolean;
}

export type OperandRecord = Reference | ValueRecord;

export interface NodeDescription {
  op: string;
  inputs: string[];
  outputs: [dtype: string | null, shape: ShapeRecord][];
  device: string;
  assignedDevice: string;
  origin: NodeId | null;
  derivativeOf: OutputId | null;
  unsupported: string;
  kind: NodeKind;
  writes: boolean;
}

export interface BodyRecord {
  role: string;
  nodes: NodeId[];
  parameters: [output: OutputId, argument: OutputId | null][];
  captures: OutputId[];
  results: OutputId[];
}

/** Stands for a large tensor attribute, whose elements are copied only on demand. */
export interface LargeTensorRecord {
  large: [dtype: string, shape: number[]];
}

type NamedReferences = readonly (readonly [name: string, tensor: Reference])[];

/** Mirrors `SavedVariables` in core/model/tensorflow_model.h. */
export interface SavedVariablesRecord {
  variables: { name: string; isTrainable: boolean; node: string }[];
  bindings: { function: string; variables: number[] }[];
  isListed: boolean;
}

export interface ModelRecord {
  inputs: [name: string, output: OutputId][];
  outputs: [name: string, output: OutputId][];
  variables: { name: string; output: OutputId; dtype: string | null; shape: ShapeRecord; isTrainable: boolean }[];
  layers: { name: string; output: OutputId; parent: string | null }[];
}

export type WarningRecord = [node: NodeId, message: string];

/** `functions` and `registeredGradients` list only what `extra` does not hold already. */
export interface ExportRecord extends Omit<GraphRecord, "functionGradients"> {
  warnings: WarningRecord[];
}

export interface ArgumentRecord {
  name: string;
  type: string;
  list: boolean;
  countAttr: string;
}

export interface AttrDefRecord {
  name: string;
  kind: AttrKind;
  type: string;
  fallback: AttrRecord | null;
  inferred: boolean;
  choices: string[];
}

export interface OpRecord {
  name: string;
  doc: string;
  inputs: ArgumentRecord[];
  outputs: ArgumentRecord[];
  attrs: AttrDefRecord[];
  hasOptionalInput: boolean;
  hasBodies: boolean;
  gradient: boolean;
  noGradientReason: string;
}

export interface RuleFormulas {
  /** Gives the op as a formula, such as `y = tanh(x)`. */
  readonly forward: string;
  /** Gives the position, symbol and formula, such as `dx = dy · (1 − y²)`, of each input that gets a gradient. */
  readonly backward: readonly { readonly input: number; readonly symbol: string; readonly formula: string }[];
}

export interface OnnxRequest {
  inputs: [name: string, tensor: Reference][];
  outputs: [name: string, tensor: Reference][];
  session: Handle | undefined;
}

export interface GradientRequest {
  kind: DerivativeKind;
  ys: Reference[];
  xs: Reference[];
  scope: string | undefined;
  seeds: OperandRecord[] | undefined;
  unconnected: string;
}

export interface GradientCallRecord {
  kind: DerivativeKind;
  scope: string;
  ys: OutputId[];
  xs: OutputId[];
  results: OutputId[];
  nodes: NodeId[];
}

export interface StatisticsTable {
  rows: Float64Array;
  bins: number;
}

export interface SummaryRecord {
  dtype: string;
  shape: number[];
  tensor: TensorRecord | null;
  /** This is the offset of the tensor's row in the StatisticsTable. */
  statistics: number | null;
}

interface ContributionRecord {
  node: NodeId;
  input: OutputId;
  gradient: OutputId | null;
  summedAxes: number[];
}

export interface TraceRecord<Value = TensorRecord> {
  node: NodeId;
  outputs?: (Value | null)[];
  trips?: number;
  trip?: number[];
  error?: { code: ErrorCode; message: string; node: string };
}

export interface MinimizeRequest {
  optimizer: number;
  /** Holds one operand, or none for the default rate. */
  learningRate: OperandRecord[];
  nesterov: boolean;
  variables: Reference[] | undefined;
  momentum?: number;
  beta1?: number;
  beta2?: number;
  epsilon?: number;
  clipNorm?: number;
  weightDecay?: number;
}

export interface LossRequest {
  /** An empty string lets the core choose the kind. */
  kind: string;
  /** Holds one operand, or none for random labels. */
  labels: OperandRecord[];
  index: number[];
  seed: number;
}

export interface ProfileRecord {
  node: NodeId;
  fate: Fate;
  with: NodeId | null;
  seconds: number;
}

export type FeedRecords = [Reference, ValueRecord][];

/** Builds the first or second body of a node, and returns its results, or null if building failed. */
export type BodyCallback = (which: 0 | 1, scope: ScopeId, variables: OutputId[]) => (OperandRecord | null)[] | null;

export type LossRecord = { loss: OutputId; kind: string };

export type GradientCheckRequest = { tolerance?: number; maxElements?: number };

export type CheckpointParts = { variable: NodeId; key: string; begin: number[]; shape: number[] }[];

export type GradientsRecord = [[forward: OutputId, gradient: OutputId][], ContributionRecord[]];

export type NodeLinks = { owner: NodeId | null; data: OutputId[]; control: NodeId[] };

export type TensorFlowModelRecord = SavedVariablesRecord & Record<"inputs" | "outputs", NamedReferences>;

export type NodeSourceRecord = { op: string; name: string; line: string | null } | null;

export type AttrRecords = NodeRecord["attrs"];

export type Workers = { run(task: number, context: number, count: number): boolean };

export type TrainingRecord = {
  step: NodeId;
  variables: OutputId[];
  gradients: OutputId[];
  leftOut: { variable: OutputId; reason: string; isBlocked: boolean }[];
};

export interface CoreConstants {
  enums: Record<string, string[]>;
  limits: Record<string, number>;
  dtypes: { name: string; number: number; width: number; kind: string }[];
}
