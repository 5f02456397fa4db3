/** Describes an ONNX model as plain data. Mirrors core/import/onnx/records.h. */
import type { AttrRecord, ShapeRecord } from "../records.ts";

type Metadata = readonly (readonly [key: string, value: string])[];
type Opsets = readonly (readonly [domain: string, version: number])[];

export interface OnnxAttribute {
  name: string;
  value?: AttrRecord;
  graph?: OnnxGraph;
  reference: string;
}

export interface OnnxNode {
  name: string;
  op: string;
  domain: string;
  overload: string;
  inputs: readonly string[];
  outputs: readonly string[];
  attributes: readonly OnnxAttribute[];
  metadata: Metadata;
}

export interface OnnxValue {
  name: string;
  /** This is a value of `TensorProto.DataType`, or 0 if the file declares none. */
  elementType: number;
  shape: ShapeRecord;
  sizeNames: readonly string[];
  isSequence: boolean;
  metadata: Metadata;
}

export interface OnnxGraph {
  nodes: readonly OnnxNode[];
  /** Each value is a tensor or, if the core lacks its type, opaque. */
  initializers: readonly { name: string; value: AttrRecord }[];
  inputs: readonly OnnxValue[];
  outputs: readonly OnnxValue[];
  values: readonly OnnxValue[];
  metadata: Metadata;
}

export interface OnnxFunction {
  name: string;
  domain: string;
  overload: string;
  body: OnnxGraph;
  defaults: readonly OnnxAttribute[];
  opsets: Opsets;
}

export interface OnnxModel {
  graph: OnnxGraph;
  functions: readonly OnnxFunction[];
  opsets: Opsets;
  producer: string;
}

/** The core exports a graph in this form. It has only standard ops, and no input or output is a sequence. */
export interface WrittenGraph
  extends Pick<OnnxGraph, "initializers" | "metadata">,
    Record<"inputs" | "outputs" | "values", readonly WrittenValue[]> {
  nodes: readonly (Pick<OnnxNode, "name" | "op" | "inputs" | "outputs" | "metadata"> & {
    attributes: readonly WrittenAttribute[];
  })[];
}

export type WrittenValue = Omit<OnnxValue, "sizeNames" | "isSequence">;
export type WrittenAttribute = { name: string } & ({ value: AttrRecord } | { graph: WrittenGraph });
