// Declares the requests that run, train and examine the current graph.

import type {
  FindingKind,
  ProfileEntry,
  RuleFormulas,
  Shape,
  Statistics,
  Tensor,
  TensorFormat,
  WriteWarning,
} from "gradscope";
import type { Problem } from "../rpc/problem";
import type { PlotData } from "./plots";

export interface RunningApi {
  /** Fetches one node's attributes. A model has too many attributes to send them all with its graph. */
  attributes(node: string): Attributes;
  formulas(node: string): RuleFormulas | null;
  /**
   * Returns a scalar node's local derivative for each of its contributions to a gradient call, at the last run's
   * values.
   */
  localDerivatives(request: { call: number; node: string }): (number | null)[];
  plots(request: FeedRequest): PlotData[];
  /** Computes every node's value. Variables without a value are initialised first. */
  run(request: RunRequest): NodeRun[];
  /** Returns an output's whole value from the last run. */
  wholeValue(output: string): Tensor;
  /** Returns an output's whole gradient, at the values of the last run. */
  wholeGradient(request: GradientOf): Tensor;
  /** Computes how much each pixel of an image-shaped output matters, as `[batch, height, width]`. */
  saliency(request: GradientOf & { method: "saliency" | "Grad-CAM"; channelsFirst: boolean }): Tensor;
  /** Diagnoses the loss that the script passed to `diagnose`, or else the loss that it trains. */
  diagnose(request: FeedRequest): DiagnosisInfo;
  /** Writes a value of the last run as a file. */
  writeValue(request: { output: string; format: TensorFormat }): Uint8Array;
  /** Writes the script's graph as a GraphDef. `withWeights` includes the variables' current values. */
  writeGraph(request: FeedRequest & { format: "binary" | "text"; withWeights: boolean }): {
    bytes: Uint8Array;
    warnings: WriteWarning[];
  };
  /** Writes the part of the graph that the named outputs need as an ONNX model, with the variables' current values. */
  writeOnnx(request: FeedRequest & { outputs: [name: string, output: string][] }): Uint8Array;
  /** Returns an output's value in each trip of the last run, or null if the output is in no loop. */
  history(output: string): History | null;
  /** Selects the trip whose values are shown for every node in an output's loop. */
  pickTrip(request: { output: string; trip: number }): { replaced: string[]; runs: NodeRun[] };
  /** Throws if a feed cannot be read or does not fit. Returns a note for each feed in which something was skipped. */
  checkFeeds(request: FeedRequest): string[];
  /** Times a run of `fetches` or, if the script trains, a training step. Its effects are not kept. */
  profile(request: FeedRequest & { fetches: string[] }): NodeTime[];
  /** Takes up to `steps` training steps. It takes fewer if they are slow, or if training has to pause. */
  train(request: FeedRequest & { steps: number }): TrainingProgress;
  resetTraining(request: null): void;
  explainNonFinite(request: FeedRequest & { output: string }): Explanation;
  explainNoGradient(request: FeedRequest & Derivative): Explanation;
  checkGradients(request: FeedRequest & Derivative): GradientReport;
}

export interface Attributes {
  /** Maps each attribute's name to its value as short text. */
  texts: Record<string, string>;
  /** The node is in the colocation groups of these nodes. */
  colocation: string[];
}

export interface FeedRequest {
  /**
   * Pairs an output's name with typed text, a file's bytes or a picture's pixels. These override the script's feeds.
   */
  feeds: [string, string | Uint8Array | Tensor][];
}

export interface GradientOf {
  output: string;
  /** This is the index of a gradient call, or null for the diagnosed loss. */
  call: number | null;
}

/** A report has the statistics of a forward tensor and of its gradient. */
export interface Report {
  name: string;
  output: string;
  shape: Shape;
  value: Statistics;
  gradient: Statistics | null;
  /** Each node that reads the tensor makes one contribution to its gradient. */
  contributions: [node: string, gradient: Statistics][];
  /** A tensor in a loop has the norm of its gradient in each of the first trips. */
  gradientByTrip: number[];
  deadShare: number | null;
  saturatedShare: number | null;
}

export interface DiagnosisInfo {
  loss: number;
  findings: (Explanation & { kind: FindingKind })[];
  notes: string[];
  layers: (Report & { weightGradientNorm: number | null })[];
  weights: (Report & { ratio: number | null })[];
  /** The reports are keyed by output name, in forward order. */
  tensors: Map<string, Report>;
  /** These outputs were fed random values. */
  randomFeeds: string[];
}

export interface RunRequest extends FeedRequest {
  /** These nodes are run for their effect, before the values are read. */
  targets: string[];
  /** These nodes are computed even if they write a variable. */
  wanted: string[];
}

export interface Summary {
  /** The range covers the finite elements, and is null if there are none. */
  range: { min: number; max: number } | null;
  nans: number;
  infinities: number;
}

/** A preview's `data` is empty if the tensor is large, because a run keeps only the statistics of large tensors. */
export type Preview = Tensor & { summary: Summary; statistics: Statistics | null };

export interface NodeRun {
  node: string;
  outputs: (Preview | null)[];
  problem: Problem | null;
  /** Only a loop has a trip count. */
  trips?: number | undefined;
}

export interface NodeTime extends Pick<ProfileEntry, "fate" | "milliseconds"> {
  node: string;
  with: string | null;
}

export interface History {
  /** This is the trip whose values are shown, counted from 0, or -1 if none is shown. */
  shown: number;
  /** This is true if the loop made more trips than were kept. */
  isTruncated: boolean;
  /** Each kept trip has a scalar's value or a tensor's largest magnitude, or null if the output has neither. */
  values: (number | null)[];
  scalar: boolean;
}

/** Names the loss and the variables of the script's `train` call. */
export interface TrainingInfo {
  loss: string;
  variables: string[];
}

/** Holds the loss and each variable's gradient norm after `step` updates. */
export interface StepMetrics {
  step: number;
  loss: number;
  norms: number[];
}

export interface TrainingProgress {
  metrics: StepMetrics[];
  /** If training should pause, this says why. A step that was not finite has been undone. */
  pauseReason: string | null;
}

export interface Derivative {
  ys: string[];
  xs: string[];
}

export interface Explanation {
  message: string;
  /** The path lists nodes, starting with the one at fault. It is empty if nothing is wrong. */
  path: string[];
}

export interface GradientReport extends Explanation {
  comparisons: {
    x: string;
    index: number[];
    analytic: number;
    numeric: number;
    error: number;
    verdict: "agrees" | "disagrees" | "cannot tell";
  }[];
}
