// All that passes between the page and the sandbox, which alone holds the module, the graph and the session.
// To add a request, declare it in SandboxApi and write its handler in worker/main.ts.

import type { Shape } from "gradscope";
import type { RunningApi, TrainingInfo } from "./running";

export interface SandboxApi extends RunningApi {
  /** Runs a script. Its graph replaces the current one only if the script succeeds. */
  build(source: Source): Promise<GraphInfo>;
}

export interface Source {
  script: string;
  /** What the script can `load`, by file name. */
  files: ReadonlyMap<string, Uint8Array>;
}

export interface GraphInfo {
  /** In order of creation or of the file; the nodes of a body follow their owner. */
  nodes: NodeInfo[];
  gradientCalls: GradientCallInfo[];
  feeds: FeedInfo[];
  training?: TrainingInfo | undefined;
}

export interface NodeInfo {
  name: string;
  op: string;
  role: "input" | "variable" | "constant" | "op";
  /** Names of outputs, always with their index: "a:0". */
  inputs: string[];
  /** Names of nodes. */
  controlInputs: string[];
  outputs: OutputInfo[];
  /** Each value as short text. */
  attrs: Record<string, string>;
  device: string;
  assignedDevice: string;
  /** Names of the nodes whose colocation groups it is in. */
  colocation: string[];
  /** For a node of a body, the node that owns the body. */
  owner: string | null;
  /** The line of the script that made the node. */
  line: number | null;
  /** For a gradient node, the index of its call in `gradientCalls`. */
  gradientCall: number | null;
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

/** One call of `addGradients`. `results[i]` is the gradient for `xs[i]`. */
export interface GradientCallInfo {
  scope: string;
  ys: string[];
  xs: string[];
  results: string[];
  nodes: string[];
}

/** A placeholder, or any other output that the script feeds. */
export interface FeedInfo extends OutputInfo {
  /** The script's own value as short text, if it gave one. */
  scripted: string | null;
}
