/** The core returns these records from `diagnose`, `checkGradients` and `explainNonFinite`. */
import type { FindingKind, Verdict } from "../generated/constants.ts";
import type { NodeId, OutputId, StatisticsTable } from "./native.ts";
import type { ShapeRecord, TensorRecord } from "./records.ts";

export interface GradientCheckRecord {
  ok: boolean;
  verdict: Verdict;
  tolerance: number;
  comparisons: {
    x: OutputId;
    index: number[];
    analytic: number;
    numeric: number;
    error: number;
    verdict: Verdict;
  }[];
  worst: number;
  culprit: NodeId | null;
  message: string;
}

export interface NonFiniteRecord {
  node: NodeId;
  source: OutputId;
  trip: number[];
  index: number[];
  value: number;
  inputs: (TensorRecord | null)[];
  path: NodeId[];
  message: string;
}

/** Each `value`, `gradient` and `statistics` here is the offset of a row in `DiagnosisRecord.statistics`. */
export interface TensorReportRecord {
  contributions: [node: NodeId, statistics: number][];
  output: OutputId;
  shape: ShapeRecord;
  value: number;
  gradient: number | null;
  deadShare: number | null;
  saturatedShare: number | null;
  trips: { trip: number[]; value: number; gradient: number | null }[];
}

export interface DiagnosisRecord {
  loss: number;
  findings: { kind: FindingKind; node: NodeId; message: string; affected: OutputId[]; path: NodeId[] }[];
  notes: string[];
  layers: { name: string; report: TensorReportRecord; weightGradientNorm: number | null }[];
  weights: { name: string; report: TensorReportRecord; ratio: number | null }[];
  tensors: TensorReportRecord[];
  statistics: StatisticsTable;
}
