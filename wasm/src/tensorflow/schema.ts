/** Loads TensorFlow's protobuf schema. wasm/generate-protobuf.mjs writes the types of its messages. */

import { createFileRegistry, fromBinary, type Registry } from "@bufbuild/protobuf";
import type { GenMessage } from "@bufbuild/protobuf/codegenv2";
import { base64Decode } from "@bufbuild/protobuf/wire";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import type * as tensorflow from "../../generated/tensorflow.js";
import exported from "./schema.json" with { type: "json" };

interface Messages {
  BundleEntryProto: tensorflow.BundleEntryProto;
  BundleHeaderProto: tensorflow.BundleHeaderProto;
  AttrValue: tensorflow.AttrValue;
  NodeDef: tensorflow.NodeDef;
  FunctionDef: tensorflow.FunctionDef;
  GraphDef: tensorflow.GraphDef;
  MetaGraphDef: tensorflow.MetaGraphDef;
  SavedModel: tensorflow.SavedModel;
  TensorProto: tensorflow.TensorProto;
  VariableDef: tensorflow.VariableDef;
  TrackableObjectGraph: tensorflow.TrackableObjectGraph;
}

let registry: Registry | undefined;

/** Builds the schema on first use, since most programs never open a file. */
export function tensorflowRegistry(): Registry {
  registry ??= createFileRegistry(fromBinary(FileDescriptorSetSchema, base64Decode(exported.descriptorSet)));
  return registry;
}

export function schemaOf<Name extends keyof Messages>(name: Name): GenMessage<Messages[Name]> {
  return tensorflowRegistry().getMessage(`tensorflow.${name}`) as GenMessage<Messages[Name]>;
}

/** Returns the name of a dtype in the text format, such as `DT_HALF`. */
export function dtypeLabel(dtype: number): string {
  return tensorflowRegistry().getEnum("tensorflow.DataType")?.value[dtype]?.name ?? `dtype ${dtype}`;
}
