// All that passes between the page and the sandbox, which alone holds the module, the graph and the session.
// To add a request, declare it in SandboxApi and write its handler in worker/main.ts.

import type { GradientCall, LossKind, NodeKind, NodeSource, Shape } from "gradscope";
import type { Interval } from "./plots";
import type { RunningApi, TrainingInfo } from "./running";

export interface SandboxApi extends RunningApi {
  /**
   * Runs a script. Its graph replaces the current one only if the script succeeds. `files` is left out if the sandbox
   * has them, and a model of theirs is then not opened again.
   */
  build(source: { script: string; files?: Files }): Promise<GraphInfo>;
  /** The main file of each model among some paths. */
  findModels(paths: string[]): string[];
  /** Opens a model, and gives the files that it needs, the main one first. The sandbox then has them. */
  readModel(request: { blobs: ReadonlyMap<string, Blob>; file: string | undefined }): Promise<Files>;
}

/** Contents by path. */
export type Files = ReadonlyMap<string, Uint8Array>;

export interface Source {
  script: string;
  /** What the script can `load`. */
  files: Files;
}

export interface GraphInfo {
  /** In order of creation or of the file; the nodes of a body follow their owner. */
  nodes: NodeInfo[];
  gradientCalls: GradientCallInfo[];
  /** Those that a file came with, then those of the calls. A scope's index is its colour. */
  gradientScopes: string[];
  feeds: FeedInfo[];
  /** The one that the model was opened with comes first. */
  signatures: SignatureInfo[];
  named: NamedTensor[];
  /** The model's, each after its parts. */
  layers: LayerInfo[];
  /** Whether an image has its channels before its pixels, unless its shape says otherwise. */
  prefersChannelsFirst: boolean;
  /** What a user most likely wants to differentiate. */
  defaultOutput: string | null;
  /** Whether an input without a value gets a random one. */
  hasRandomFeeds: boolean;
  hasPlots: boolean;
  /** How the script can refer to its outputs, by name. */
  references: Map<string, Reference>;
  /** What each of the script's top-level variables holds. */
  variables: Map<string, "scope" | "output" | "other">;
  training?: TrainingInfo | undefined;
  loss?: LossInfo | undefined;
}

/** An expression for a tensor: a holder, and then the code that leads from it to the tensor, such as `[0]`. */
export interface Reference {
  /** A variable's name, or the position in the script of a statement that has yet to be given a variable. */
  holder: string | number;
  access: string;
}

export interface SliderOptions {
  range?: Interval;
}

export interface LayerInfo {
  name: string;
  output: string;
  parent: string | null;
}

/** What the script's `diagnose` call set up. */
export interface LossInfo {
  loss: string;
  /** What it is a loss of. */
  output: string;
  kind: LossKind;
  hasRandomLabels: boolean;
  line: number | null;
}

/** How a PNG or JPEG becomes the value of a feed. */
export interface PictureOptions {
  /** Height and width. */
  size: [number, number];
  fit: "crop" | "stretch";
  scale: "0..1" | "0..255" | "-1..1" | "imagenet";
  layout: "NCHW" | "NHWC";
  channels: "RGB" | "BGR" | "grey";
}

export interface NodeInfo {
  name: string;
  op: string;
  kind: NodeKind;
  /** Names of outputs, always with their index: "a:0". */
  inputs: string[];
  /** Names of nodes. */
  controlInputs: string[];
  outputs: OutputInfo[];
  /** For a constant that is a scalar or a vector, its value as short text. */
  constant: string | null;
  /** The innermost of the model's layers that it lies in. */
  layer: string | null;
  /** The ONNX node that it was translated from or, for a gradient node, that its forward node was. */
  source: NodeSource | null;
  device: string;
  assignedDevice: string;
  /** For a node of a body, the node that owns the body. */
  owner: string | null;
  /** The outermost loop, branch or custom gradient that it lies in. Only a node without one can be fetched or fed. */
  hiddenBy: string | null;
  /** For a node that owns bodies. */
  box: "call" | "loop" | "branch" | "custom gradient" | null;
  /** The outputs that its bodies give back to it. */
  bodyResults: string[];
  /** For a node of a body, the role of that body: "cond". */
  body: string | null;
  /** For a body's parameter, the owner's input that it starts from. */
  argument: string | null;
  fromFile: boolean;
  /** For a node of a file that only passes tensors on, or computes sizes. */
  auxiliary: "identity" | "shape" | null;
  /** Why it can be neither run nor differentiated. */
  unsupported: string | null;
  writes: boolean;
  /** What its file asks for and does not get. */
  warnings: string[];
  /** The line of the script that made the node. */
  line: number | null;
  /** For a gradient node, the index of its call in `gradientCalls`. */
  gradientCall: number | null;
  /** For a gradient node, ours or a file's, its index in `gradientScopes`. */
  gradientScope: number | null;
  /** For a gradient node, the forward node that it was made for. */
  origin: string | null;
  /** For a gradient node, the forward output whose gradient it serves. */
  derivativeOf: string | null;
}

export interface OutputInfo {
  name: string;
  dtype: string | null;
  shape: Shape;
}

/** A tensor that the model's author has a name for. One tensor may have several. */
export interface NamedTensor {
  role: "input" | "output" | "weight" | "frozen" | "layer";
  /** A script can use it for `output`. */
  name: string;
  output: string;
}

/** One call of `addGradients` or a transform. There is a result for each x or, in a jvp, for each y. */
export interface GradientCallInfo {
  kind: GradientCall["kind"];
  scope: string;
  ys: string[];
  xs: string[];
  results: string[];
  nodes: string[];
  /** The gradient of each forward output that the call passed through. */
  gradients: Map<string, string>;
  /** What each node's rule gives to an input. Null stands for zero. */
  contributions: { node: string; input: string; gradient: string | null; summedAxes: readonly number[] }[];
}

/** A way to call a SavedModel: the names of outputs, by key. */
export interface SignatureInfo {
  name: string;
  inputs: [key: string, output: string][];
  outputs: [key: string, output: string][];
}

/** A placeholder, or any other output that the script feeds. */
export interface FeedInfo extends OutputInfo {
  /** The script's own value as short text, if it gave one. */
  scripted: string | null;
  slider: SliderOptions;
  /** What the script's `picture` call chose. */
  picture: Partial<PictureOptions>;
}
