import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import type { GenMessage } from "@bufbuild/protobuf/codegenv2";
import { base64Decode } from "@bufbuild/protobuf/wire";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import type { ModelProto } from "../../generated/onnx.ts";
import exported from "./schema.json" with { type: "json" };

let schema: GenMessage<ModelProto> | undefined;

/** Builds the schema on first use. Importing the generated schema would build it whenever a program starts. */
export function modelSchema(): GenMessage<ModelProto> {
  schema ??= createFileRegistry(
    fromBinary(FileDescriptorProtoSchema, base64Decode(exported.descriptor)),
    () => undefined,
  ).getMessage("onnx.ModelProto") as GenMessage<ModelProto>;
  return schema;
}
