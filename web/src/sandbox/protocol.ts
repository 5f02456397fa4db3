// All that passes between the page and the sandbox, which alone holds the module, the graph and the session.
// To add a request, declare it in SandboxApi and write its handler in worker/main.ts.

import type { Shape, Tensor } from "gradscope";
import type { Problem } from "../rpc/problem";

export interface SandboxApi {
  /** Runs a script. Its graph replaces the current one only if the script succeeds. */
  build(source: Source): Promise<GraphInfo>;
  /** Runs the current graph. */
  run(request: RunRequest): NodeRun[];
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

export type Literal = number | boolean | string | Literal[];

export interface RunRequest {
  /** By output name. These take the place of the script's own feeds. */
  feeds: [string, Literal][];
  /** Nodes to run for their effect, before the values are read. */
  targets: string[];
}

/** A tensor whose `data` may stop short of its shape: large values stay in the sandbox. */
export type Preview = Tensor;

export interface NodeRun {
  node: string;
  outputs: Preview[];
  problem: Problem | null;
}
