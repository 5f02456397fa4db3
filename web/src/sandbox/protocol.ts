// Declares everything that passes between the page and the sandbox, which alone holds the module, the graph and the
// session. To add a request, declare it in SandboxApi and write its handler in worker/main.ts.

import type { GradientCall, LossKind, NodeKind, NodeSource, Shape } from "gradscope";
import type { Interval } from "./plots";
import type { RunningApi, TrainingInfo } from "./running";

export interface SandboxApi extends RunningApi {
  /**
   * Runs a script, whose graph replaces the current one only if the script succeeds. The page omits `files` if the
   * sandbox already has them, and their model is then not opened again.
   */
  build(source: { script: string; files?: Files }): Promise<GraphInfo>;
  /** Finds the main file of each model among the paths. */
  findModels(paths: string[]): string[];
  /** Opens a model and returns the files that it needs, the main one first. The sandbox keeps those files. */
  readModel(request: { blobs: ReadonlyMap<string, Blob>; file: string | undefined }): Promise<Files>;
}

/** Maps each file's path to its contents. */
export type Files = ReadonlyMap<string, Uint8Array>;

export interface Source {
  script: string;
  /** The script can `load` these files. */
  files: Files;
}

export interface GraphInfo {
  /** Nodes are in the order of creation or of the file. The nodes of a body follow their owner. */
  nodes: NodeInfo[];
  gradientCalls: GradientCallInfo[];
  /**
   * The file's gradient scopes come first, and then the scopes of the gradient calls. A scope's index is its colour.
   */
  gradientScopes: string[];
  feeds: FeedInfo[];
  /** The signature that the model was opened with comes first. */
  signatures: SignatureInfo[];
  named: NamedTensor[];
  /** Each of the model's layers comes after its sublayers. */
  layers: LayerInfo[];
  /** If this is true, an image is assumed to have its channels first unless its shape says otherwise. */
  prefersChannelsFirst: boolean;
  /** This is the output that a user most likely wants to differentiate. */
  defaultOutput: string | null;
  /** If this is true, an input without a value gets a random one. */
  hasRandomFeeds: boolean;
  hasPlots: boolean;
  /** Maps an output's name to the expression by which the script can refer to it. */
  references: Map<string, Reference>;
  /** Maps each of the script's top-level variables to the kind of value that it holds. */
  variables: Map<string, "scope" | "output" | "other">;
  training?: TrainingInfo | undefined;
  loss?: LossInfo | undefined;
}

/** A reference is an expression for a tensor: a holder, followed by the code that reaches the tensor, such as `[0]`. */
export interface Reference {
  /** The holder is a variable's name, or the script position of a statement whose value has no variable yet. */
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

/** Describes the loss that the script's `diagnose` call set up. */
export interface LossInfo {
  loss: string;
  /** The loss is computed from this output. */
  output: string;
  kind: LossKind;
  hasRandomLabels: boolean;
  line: number | null;
}

/** These options say how a PNG or JPEG becomes the value of a feed. */
export interface PictureOptions {
  /** The size is the height and then the width. */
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
  /** Inputs are names of outputs, always with their index, as in "a:0". */
  inputs: string[];
  /** Control inputs are names of nodes. */
  controlInputs: string[];
  outputs: OutputInfo[];
  /** A short scalar or vector constant has its value here as text. */
  constant: string | null;
  /** This is the innermost model layer that contains the node. */
  layer: string | null;
  /** This is the ONNX node that the node was translated from. A gradient node has the source of its forward node. */
  source: NodeSource | null;
  device: string;
  assignedDevice: string;
  /** A node in a body names the node that owns the body. */
  owner: string | null;
  /**
   * This is the outermost loop, branch or custom gradient around the node. If it is set, the node cannot be fetched or
   * fed.
   */
  hiddenBy: string | null;
  /** A node that owns bodies says here what kind of owner it is. */
  box: "call" | "loop" | "branch" | "custom gradient" | null;
  /** The node's bodies return these outputs to it. */
  bodyResults: string[];
  /** A node in a body has the role of that body, such as "cond". */
  body: string | null;
  /** A body's parameter names the owner's input that gives it its first value. */
  argument: string | null;
  fromFile: boolean;
  /** This is set for a file's node that only passes tensors on or computes shapes. */
  auxiliary: "identity" | "shape" | null;
  /** If the node can be neither run nor differentiated, this says why. */
  unsupported: string | null;
  writes: boolean;
  /** Each warning names something that the file asks of this node and that is not honoured. */
  warnings: string[];
  /** This script line made the node. */
  line: number | null;
  /** A gradient node has the index of its call in `gradientCalls`. */
  gradientCall: number | null;
  /** A gradient node, whether from the script or a file, has the index of its scope in `gradientScopes`. */
  gradientScope: number | null;
  /** A gradient node names the forward node that it was made for. */
  origin: string | null;
  /** A gradient node names the forward output whose gradient it helps to compute. */
  derivativeOf: string | null;
}

export interface OutputInfo {
  name: string;
  dtype: string | null;
  shape: Shape;
}

/** Describes a tensor that the model's author named. One tensor may have several names. */
export interface NamedTensor {
  role: "input" | "output" | "weight" | "frozen" | "layer";
  /** A script can use this name to refer to `output`. */
  name: string;
  output: string;
}

/** Describes one call of `addGradients` or a transform. There is a result for each x or, in a jvp, for each y. */
export interface GradientCallInfo {
  kind: GradientCall["kind"];
  scope: string;
  ys: string[];
  xs: string[];
  results: string[];
  nodes: string[];
  /** Maps each forward output that the call passed through to its gradient. */
  gradients: Map<string, string>;
  /** Each entry is what one node's gradient rule contributes to one input. A null gradient means zero. */
  contributions: { node: string; input: string; gradient: string | null; summedAxes: readonly number[] }[];
}

/** A signature is one way to call a SavedModel. It pairs each input and output key with a tensor's name. */
export interface SignatureInfo {
  name: string;
  inputs: [key: string, output: string][];
  outputs: [key: string, output: string][];
}

/** A feed is a placeholder, or any other output that the script feeds. */
export interface FeedInfo extends OutputInfo {
  /** If the script gives the feed a value, this is that value as short text. */
  scripted: string | null;
  slider: SliderOptions;
  /** The script's `picture` call chose these options. */
  picture: Partial<PictureOptions>;
}
