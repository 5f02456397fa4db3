export type { Attrs, AttrValue, OpaqueAttr } from "./attrs.ts";
export type { BackwardBuilder, BodyBuilder } from "./body-builders.ts";
export { type InitOptions, init } from "./core.ts";
export type {
  DiagnoseOptions,
  Diagnosis,
  Finding,
  FindingKind,
  LayerReport,
  TensorReport,
  WeightReport,
} from "./diagnosis.ts";
export { type DTypeInfo, listDTypes } from "./dtypes.ts";
export { type ErrorCode, GradscopeError } from "./errors.ts";
export type { CheckOptions, Comparison, GradientCheck } from "./gradient-check.ts";
export {
  type GradientCall,
  type GradientOptions,
  Graph,
  type GraphOptions,
  type NodeDefinition,
  type TransformOptions,
  type Warning,
} from "./graph.ts";
export type { Signature } from "./graph-state.ts";
export {
  listOnnxOps,
  locateModel,
  openModel,
  readGraph,
  readTensor,
  writeGraph,
  writeOnnx,
  writeTensor,
} from "./lazy-formats.ts";
export type { Literal } from "./literal.ts";
export { type Loss, type LossKind, type LossOptions, listLossKinds } from "./losses.ts";
export type { ModelFiles } from "./model/files.ts";
export { findModels } from "./model/find-models.ts";
export type { OpenOptions } from "./model/format.ts";
export { type LayerSummary, Model, type ModelSummary, type VariableSummary } from "./model/model.ts";
export type { DerivativeKind, NodeKind, RuleFormulas } from "./native.ts";
export { type Body, Node, type NodeLike, type NodeSource, type Operand, Output, type OutputLike } from "./node.ts";
export type { NonFinite } from "./non-finite.ts";
export type { WriteOnnxOptions } from "./onnx/write-model.ts";
export { listOps, type OpArgument, type OpAttr, type OpInfo } from "./ops.ts";
export type { ProfileEntry } from "./profile.ts";
export { Scope } from "./scope.ts";
export {
  type Feeds,
  type RandomFeedOptions,
  type RunOptions,
  Session,
  type SessionOptions,
  type SummaryOptions,
  type TensorSummary,
  type TraceEntry,
} from "./session.ts";
export { Snapshot } from "./snapshot.ts";
export type { Statistics } from "./statistics.ts";
export type { DType, Shape, Tensor, TensorData, TensorLike } from "./tensor.ts";
export { type FloatDType, type Nested, toArray } from "./tensor.ts";
export type { ReadTensorOptions, TensorFormat } from "./tensor-files/index.ts";
export type { Checkpoint } from "./tensorflow/checkpoint.ts";
export type { ModelPaths } from "./tensorflow/locate-model.ts";
export type { WriteOptions, WriteWarning } from "./tensorflow/write-graph.ts";
export type { MinimizeOptions, Training, VariableOptions } from "./training.ts";
