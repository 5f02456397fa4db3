// Writes the types of ONNX's and TensorFlow's messages, by handing their schemas to the protobuf library's generator.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import {
  CodeGeneratorRequestSchema,
  CodeGeneratorResponseSchema,
  FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
} from "@bufbuild/protobuf/wkt";

const GENERATOR = createRequire(import.meta.url).resolve("@bufbuild/protoc-gen-es/bin/protoc-gen-es");

/**
 * @param {string} folder the folder of wasm/src/ that has the schema.json
 * @param {string} key
 */
function readDescriptor(folder, key) {
  const schema = JSON.parse(readFileSync(new URL(`src/${folder}/schema.json`, import.meta.url), "utf8"));
  return Buffer.from(schema[key], "base64");
}

/**
 * Returns a generated file for each .proto file but protobuf's own, whose types the library has.
 * @param {import("@bufbuild/protobuf/wkt").FileDescriptorProto[]} protos
 * @param {"ts" | "dts"} target
 */
function generate(protos, target) {
  const wanted = protos.filter(({ name }) => !name.startsWith("google/protobuf/"));
  const request = create(CodeGeneratorRequestSchema, {
    fileToGenerate: wanted.map(({ name }) => name),
    protoFile: protos,
    sourceFileDescriptors: wanted,
    parameter: `target=${target}`,
  });
  const output = execFileSync(process.execPath, [GENERATOR], { input: toBinary(CodeGeneratorRequestSchema, request) });
  const { error, file } = fromBinary(CodeGeneratorResponseSchema, output);
  if (error) throw new Error(error);
  return file;
}

/**
 * @param {string} path relative to wasm/generated/
 * @param {string} content
 */
function write(path, content) {
  const url = new URL(`generated/${path}`, import.meta.url);
  mkdirSync(new URL(".", url), { recursive: true });
  writeFileSync(url, content);
}

// The module uses ONNX's enums at run time, so ONNX gets a source file.
const [onnx] = generate([fromBinary(FileDescriptorProtoSchema, readDescriptor("onnx", "descriptor"))], "ts");
write("onnx.ts", onnx.content);

// TensorFlow gets only declarations, so none of its generated code can reach the bundle.
const tensorflow = generate(
  fromBinary(FileDescriptorSetSchema, readDescriptor("tensorflow", "descriptorSet")).file,
  "dts",
);
for (const { name, content } of tensorflow) write(`protos/${name}`, content);
const reexports = tensorflow.map(({ name }) => `export type * from "./protos/${name.replace(/\.d\.ts$/, ".js")}";\n`);
write("tensorflow.d.ts", reexports.join(""));
