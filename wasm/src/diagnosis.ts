/** Defines the options and the result of `session.diagnose`. */

import type { FindingKind } from "../generated/constants.ts";
import type { DiagnosisRecord, TensorReportRecord } from "./diagnosis-records.ts";
import type { GraphState } from "./graph-state.ts";
import type { Node, Output, OutputLike } from "./node.ts";
import { type Statistics, statisticsFromRow } from "./statistics.ts";
import { type Shape, shapeFromRecord } from "./tensor.ts";

export interface DiagnoseOptions {
  /**
   * The gradients of these tensors are examined. The default is every trainable variable or, in a graph without any,
   * every float tensor that is fed.
   */
  xs?: OutputLike | readonly OutputLike[];
}

export type { FindingKind };

/** A finding describes one cause of a problem with the gradients. */
export interface Finding {
  kind: FindingKind;
  /** This forward node is at fault. For a trend over many nodes, it is the node at which the trend ends. */
  node: Node;
  /** States the evidence, the xs that are affected, and a remedy. */
  message: string;
  /** Lists the xs whose gradients are affected. */
  affected: Output[];
  /** Lists the forward nodes that carried a NaN or an infinity to the loss or to a gradient. */
  path: Node[];
}

/** Describes a forward tensor and its gradient. In a loop, the statistics cover all trips together. */
export interface TensorReport {
  output: Output;
  /** The tensor had this shape in the run. */
  shape: Shape;
  value: Statistics;
  /** The gradient is null if the tensor lies on no gradient's path to an x. */
  gradient: Statistics | null;
  /** Lists what each node that uses the tensor adds to its gradient. Only `Diagnosis.tensors` fills this in. */
  contributions: { node: Node; gradient: Statistics }[];
  /** For a Relu or a similar activation, this is the fraction of units that are off for every sample. */
  deadShare: number | null;
  /** For a tanh, a sigmoid or a similar activation, this is the fraction of results on the flat ends of the curve. */
  saturatedShare: number | null;
  /**
   * For a tensor in a loop, this lists its first 1,000 trips. `trip` has an index for each enclosing loop, the
   * outermost first.
   */
  trips: { trip: number[]; value: Statistics; gradient: Statistics | null }[];
}

/** Describes a layer's result. `deadShare` and `saturatedShare` come from the layer's last activation. */
export interface LayerReport extends TensorReport {
  name: string;
  /** This is the joint norm of the gradients of the layer's own weights, or null if none of them is an x. */
  weightGradientNorm: number | null;
}

export interface WeightReport extends TensorReport {
  name: string;
  /** This is the gradient's norm divided by the weight's. It is null if the weight is all zeros or has no gradient. */
  ratio: number | null;
}

export interface Diagnosis {
  /** This is the sum of the loss's elements. */
  loss: number;
  /** Lists the problems found, with each cause before its consequences. A healthy model has none. */
  findings: Finding[];
  /** Holds remarks that are not problems, such as facts that the model's file does not record. */
  notes: string[];
  /** Has a report for each layer, in forward order. */
  layers: LayerReport[];
  /** Has a report for each x. */
  weights: WeightReport[];
  /** Has a report for every float tensor that the loss depends on, in forward order. */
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
