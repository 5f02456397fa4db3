/** What `session.diagnose` takes and gives. */

import type { FindingKind } from "../generated/constants.ts";
import type { DiagnosisRecord, TensorReportRecord } from "./diagnosis-records.ts";
import type { GraphState } from "./graph-state.ts";
import type { Node, Output, OutputLike } from "./node.ts";
import { type Statistics, statisticsFromRow } from "./statistics.ts";
import { type Shape, shapeFromRecord } from "./tensor.ts";

export interface DiagnoseOptions {
  /** By default every trainable variable or, in a graph without any, every float tensor that is fed. */
  xs?: OutputLike | readonly OutputLike[];
}

export type { FindingKind };

/** One cause of a gradient's trouble. */
export interface Finding {
  kind: FindingKind;
  /** The forward node at fault. Where no one node is, the one at which the trend ends. */
  node: Node;
  /** The evidence, the xs that suffer, and a cure. */
  message: string;
  /** The xs that suffer. */
  affected: Output[];
  /** For a NaN or an infinity, the forward nodes that carried it to the loss or to a gradient. */
  path: Node[];
}

/** A forward tensor and its gradient. In a loop, the statistics are over all trips together. */
export interface TensorReport {
  output: Output;
  /** As it was in the run. */
  shape: Shape;
  value: Statistics;
  /** Null where no gradient passes on its way to an x. */
  gradient: Statistics | null;
  /** In `tensors`: what the rule of each node that takes it gives to its gradient. */
  contributions: { node: Node; gradient: Statistics }[];
  /** For a Relu or the like: the share of its units that are off for every sample. */
  deadShare: number | null;
  /** For a tanh, sigmoid or the like: the share of its results that lie far out on a tail. */
  saturatedShare: number | null;
  /** The first 1,000, if it lies in a loop. `trip` has a number for each loop around it, the outermost first. */
  trips: { trip: number[]; value: Statistics; gradient: Statistics | null }[];
}

/** A layer's result, with the shares of its last activation. */
export interface LayerReport extends TensorReport {
  name: string;
  /** Of the gradients of its own weights together; null if it has none among the xs. */
  weightGradientNorm: number | null;
}

export interface WeightReport extends TensorReport {
  name: string;
  /** The norm of its gradient over its own; null if it is all zeros, or has no gradient. */
  ratio: number | null;
}

export interface Diagnosis {
  /** The sum of the loss's elements. */
  loss: number;
  /** A cause comes before its consequences. A healthy model has none. */
  findings: Finding[];
  /** What else a reader should know, such as what a file cannot tell. */
  notes: string[];
  /** In forward order. */
  layers: LayerReport[];
  /** One for each x. */
  weights: WeightReport[];
  /** Every float tensor that the loss depends on, in forward order. */
  tensors: Map<Output, TensorReport>;
}

/** @internal */
export function toDiagnosis(graph: GraphState, record: DiagnosisRecord): Diagnosis {
  const statisticsAt = (start: number) => statisticsFromRow(record.statistics, start);
  const both = ({ value, gradient }: { value: number; gradient: number | null }) => ({
    value: statisticsAt(value),
    gradient: gradient === null ? null : statisticsAt(gradient),
  });
  const toReport = (report: TensorReportRecord): TensorReport => ({
    ...report,
    ...both(report),
    output: graph.output(report.output),
    shape: shapeFromRecord(report.shape),
    contributions: report.contributions.map(([node, start]) => ({
      node: graph.node(node),
      gradient: statisticsAt(start),
    })),
    trips: report.trips.map((each) => ({ trip: each.trip, ...both(each) })),
  });
  return {
    loss: record.loss,
    findings: record.findings.map(({ kind, node, message, affected, path }) => ({
      kind,
      node: graph.node(node),
      message,
      affected: affected.map((id) => graph.output(id)),
      path: path.map((id) => graph.node(id)),
    })),
    notes: record.notes,
    layers: record.layers.map(({ report, ...rest }) => ({ ...rest, ...toReport(report) })),
    weights: record.weights.map(({ report, ...rest }) => ({ ...rest, ...toReport(report) })),
    tensors: new Map(record.tensors.map(toReport).map((report) => [report.output, report])),
  };
}
