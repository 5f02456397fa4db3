/** The functions of wasm/bindings/. They trust the types of their arguments, so callers check those first. */
import type { DiagnosisRecord, GradientCheckRecord, NonFiniteRecord } from "./diagnosis-records.ts";
import type { DTypeInfo } from "./dtypes.ts";
import type { ErrorCode } from "./errors.ts";
import type { OnnxModel, WrittenGraph } from "./onnx/records.ts";
import type {
  AnyTensorRecord,
  AttrRecord,
  CheckpointEntryRecord,
  GraphRecord,
  NodeRecord,
  ShapeRecord,
  TensorRecord,
} from "./records.ts";

export type Handle = number;
export type NodeId = number;
export type ScopeId = number;
export type OutputId = readonly [node: NodeId, index: number];
export type Reference = string | OutputId;

/** A tensor, or a literal whose dtype the core picks unless `dtype` does. */
export interface ValueRecord {
  elements: AnyTensorRecord;
  literal: boolean;
  dtype?: string;
  /** It came as a typed array alone, without a dtype. */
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
}

/** The kinds that `kind_of` in core/graph/inspect.h gives. */
export type NodeKind = "input" | "variable" | "constant" | "parameter" | "call" | "branch" | "loop" | "op";

interface BodyRecord {
  role: string;
  nodes: NodeId[];
  parameters: [output: OutputId, argument: OutputId | null][];
  captures: OutputId[];
  results: OutputId[];
}

/** A tensor attribute without its elements. */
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

interface ModelRecord {
  inputs: [name: string, output: OutputId][];
  outputs: [name: string, output: OutputId][];
  variables: { name: string; output: OutputId; dtype: string | null; shape: ShapeRecord; isTrainable: boolean }[];
  layers: { name: string; output: OutputId; parent: string | null }[];
}

type WarningRecord = [node: NodeId, message: string];

/** `functions` and `registeredGradients` are those that `extra` does not hold already. */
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
  kind: AttrRecord["kind"];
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

export type DerivativeKind = "gradient" | "jvp" | "jacobian" | "hessian";

export interface RuleFormulas {
  /** Such as `y = tanh(x)`. */
  readonly forward: string;
  /** For each input that gets a gradient: its position, its letter, and a formula such as `dx = dy · (1 − y²)`. */
  readonly backward: readonly { readonly input: number; readonly symbol: string; readonly formula: string }[];
}

interface OnnxRequest {
  inputs: [name: string, tensor: Reference][];
  outputs: [name: string, tensor: Reference][];
  session: Handle | undefined;
}

interface GradientRequest {
  kind: DerivativeKind;
  ys: Reference[];
  xs: Reference[];
  scope: string | undefined;
  seeds: OperandRecord[] | undefined;
  unconnected: string;
}

interface GradientCallRecord {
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
  /** Where its row starts in the table. */
  statistics: number | null;
}

interface ContributionRecord {
  node: NodeId;
  input: OutputId;
  gradient: OutputId | null;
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
  /** Empty for the default. */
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
  /** Empty for the one that suits. */
  kind: string;
  /** One operand, or none. */
  labels: OperandRecord[];
  index: number[];
  seed: number;
}

export interface ProfileRecord {
  node: NodeId;
  fate: number;
  with: NodeId | null;
  seconds: number;
}

export type FeedRecords = [Reference, ValueRecord][];

/** Builds the first or second body of a node. Null if that failed. */
export type BodyCallback = (which: 0 | 1, scope: ScopeId, variables: OutputId[]) => (OperandRecord | null)[] | null;

type Derive<Argument extends unknown[]> = (graph: Handle, scope: ScopeId, ...argument: Argument) => ScopeId;

export interface Native {
  release(held: Handle): void;
  /** Makes room for one more worker, and gives the top of its stack. */
  addWorker(workers: { run(task: number, context: number, count: number): boolean }): number;
  /** These give positions in the wasm's table of functions. */
  stackSetterIndex(): number;
  microkernelIndex(): number;

  findOp(name: string): OpRecord | undefined;
  exportsToOnnx(op: string): boolean;
  listOps(): OpRecord[];
  listDTypes(): DTypeInfo[];
  storedBytes(value: ValueRecord): Uint8Array;
  dtypeName(number: number): string | null;
  dtypeNumber(name: string): number;
  convertValue(value: ValueRecord, dtype: string | undefined): TensorRecord;

  createGraph(inferShapes: boolean): Handle;
  importGraph(graph: Handle, record: GraphRecord): void;
  addNode(graph: Handle, record: NodeRecord): NodeId;
  nodeFormulas(graph: Handle, node: Reference): RuleFormulas | null;
  addDerivative(graph: Handle, request: GradientRequest): OutputId[];
  findNode(graph: Handle, reference: Reference): NodeId;
  findOutput(graph: Handle, name: string): OutputId | null;
  hasNode(graph: Handle, node: NodeId): boolean;
  listNodes(graph: Handle, first: number): NodeId[];
  listGradientCalls(graph: Handle): GradientCallRecord[];
  nodeName(graph: Handle, node: NodeId): string;
  describeNode(graph: Handle, node: NodeId): NodeDescription;
  nodeAttrs(graph: Handle, node: NodeId): [name: string, value: AttrRecord | LargeTensorRecord][];
  nodeAttr(graph: Handle, node: NodeId, name: string): AttrRecord;
  resolveOutput(graph: Handle, reference: Reference): OutputId;
  nodeLinks(graph: Handle, node: NodeId): { owner: NodeId | null; data: OutputId[]; control: NodeId[] };
  nodeBodies(graph: Handle, node: NodeId): BodyRecord[];
  listGradients(graph: Handle, call: number): [[forward: OutputId, gradient: OutputId][], ContributionRecord[]];
  listAuxiliaryNodes(graph: Handle): [identities: NodeId[], shapeArithmetic: NodeId[]];
  listWarnings(graph: Handle): WarningRecord[];
  exportOnnx(graph: Handle, request: OnnxRequest): [opset: number, graph: WrittenGraph];
  exportGraph(graph: Handle, session: Handle | undefined): ExportRecord;
  withScratch(graph: Handle, callback: () => void): void;
  matchCheckpoint(
    graph: Handle,
    stored: readonly CheckpointEntryRecord[],
    restoreOp: Reference | undefined,
  ): { variable: NodeId; key: string; begin: number[]; shape: number[] }[];

  describeTensorFlowModel(
    graph: Handle,
    record: SavedVariablesRecord & Record<"inputs" | "outputs", NamedReferences>,
  ): void;
  modelInfo(graph: Handle): ModelRecord;
  authorName(graph: Handle, tensor: OutputId): string | null;
  layerName(graph: Handle, node: OutputId): string | null;
  nodeSource(graph: Handle, node: OutputId): { op: string; name: string; line: string | null } | null;
  importOnnx(session: Handle, model: OnnxModel): void;
  onnxDType(elementType: number): string | null;
  listOnnxOps(): string[];
  addWarning(graph: Handle, node: Reference, message: string): void;
  runInitOp(session: Handle, node: Reference): void;
  useInitialValues(session: Handle): void;
  resetGraph(graph: Handle): void;
  unsupportedNeeded(graph: Handle): NodeId[];

  subScope: Derive<[string]>;
  withOpName: Derive<[string]>;
  withDevice: Derive<[string]>;
  withAssignedDevice: Derive<[string]>;
  withXlaCluster: Derive<[string]>;
  withKernelLabel: Derive<[string]>;
  withControlDependencies: Derive<[Reference[]]>;
  withNoControlDependencies: Derive<[]>;
  colocateWith: Derive<[Reference]>;
  clearColocation: Derive<[]>;
  compositeOpScopes(graph: Handle, scope: ScopeId, name: string): [child: ScopeId, last: ScopeId];
  controlDependencies(graph: Handle, scope: ScopeId): NodeId[];
  uniqueName(graph: Handle, scope: ScopeId, base: string): string;
  addOp(graph: Handle, scope: ScopeId, op: string, operands: OperandRecord[], attrs: NodeRecord["attrs"]): NodeId;
  addConstant(graph: Handle, scope: ScopeId, value: ValueRecord, dtype: string | undefined): NodeId;
  addCond(graph: Handle, scope: ScopeId, predicate: [OperandRecord], callback: BodyCallback): OutputId[];
  addWhileLoop(graph: Handle, scope: ScopeId, initial: OperandRecord[], callback: BodyCallback): OutputId[];
  addCustomGradient(graph: Handle, scope: ScopeId, inputs: OperandRecord[], callback: BodyCallback): OutputId[];

  createSession(graph: Handle, optimize: boolean, maxIterations: number | undefined): Handle;
  prepareRun(
    session: Handle,
    slot: number,
    fetches: Reference[],
    feeds: Reference[],
    targets: Reference[],
  ): (string | null)[];
  stageFeed(session: Handle, slot: number, position: number, value: ValueRecord): void;
  runStaged(session: Handle, slot: number): number;
  copyResult(session: Handle, position: number): TensorRecord;
  dropResults(session: Handle): void;
  trace(session: Handle, feeds: FeedRecords, targets: Reference[]): TraceRecord[];
  summarize(
    session: Handle,
    feeds: FeedRecords,
    targets: Reference[],
    mostElements: number,
    whole: Reference[],
  ): [TraceRecord<SummaryRecord>[], StatisticsTable];
  takeSnapshot(session: Handle): Handle;
  rollBack(session: Handle, snapshot: Handle): void;
  profile(session: Handle, fetches: Reference[], feeds: FeedRecords, targets: Reference[]): ProfileRecord[];

  addVariable(graph: Handle, scope: ScopeId, name: string, initial: [OperandRecord], isResource: boolean): NodeId;
  addInitializer(graph: Handle, scope: ScopeId): NodeId;
  addMinimize(
    graph: Handle,
    scope: ScopeId,
    loss: Reference,
    request: MinimizeRequest,
  ): {
    step: NodeId;
    variables: OutputId[];
    gradients: OutputId[];
    leftOut: { variable: OutputId; reason: string; isBlocked: boolean }[];
  };
  getVariables(session: Handle): [name: string, value: TensorRecord][];
  setVariables(session: Handle, values: FeedRecords): void;

  defaultOutput(graph: Handle): OutputId | null;
  listLossKinds(): string[];
  addLoss(graph: Handle, scope: ScopeId, output: Reference, request: LossRequest): { loss: OutputId; kind: string };
  randomBatch(
    graph: Handle,
    fetches: Reference[],
    given: FeedRecords,
    size: number,
    seed: number,
  ): [OutputId, TensorRecord][];

  diagnose(session: Handle, loss: Reference, feeds: FeedRecords, xs: Reference[] | undefined): DiagnosisRecord;
  checkGradients(
    session: Handle,
    ys: Reference[],
    xs: Reference[],
    feeds: FeedRecords,
    request: { tolerance?: number; maxElements?: number },
  ): GradientCheckRecord;
  explainNonFinite(
    session: Handle,
    fetches: Reference[],
    feeds: FeedRecords,
    targets: Reference[],
  ): NonFiniteRecord | null;
}
