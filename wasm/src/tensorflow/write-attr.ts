import { create, fromBinary } from "@bufbuild/protobuf";
import type { AttrValue } from "../../generated/tensorflow.js";
import { core } from "../core.ts";
import { type DTypeInfo, findDType } from "../dtypes.ts";
import type { AnyTensorRecord, AttrRecord, Bytes, OpaqueRecord, ShapeRecord } from "../records.ts";
import { storedBytes } from "../tensor.ts";
import { listedArrayType, listFieldOf } from "./read-tensor.ts";
import { schemaOf } from "./schema.ts";

/** Up to this many elements are listed, so that text shows them as numbers. More are packed into bytes. */
const MAX_LISTED = 32;

export function writeAttr({ kind, value }: AttrRecord): AttrValue {
  switch (kind) {
    case "integer":
      return attrValue("i", value);
    case "real":
      return attrValue("f", value);
    case "boolean":
      return attrValue("b", value);
    case "string":
      return attrValue("s", writeBytes(value));
    case "dtype":
      return attrValue("type", value);
    case "shape":
      return attrValue("shape", writeShape(value));
    case "tensor":
      return attrValue("tensor", writeTensor(value));
    case "integers":
      return attrValue("list", { i: value });
    case "reals":
      return attrValue("list", { f: value });
    case "strings":
      return attrValue("list", { s: value.map(writeBytes) });
    case "dtypes":
      return attrValue("list", { type: value });
    case "shapes":
      return attrValue("list", { shape: value.map(writeShape) });
    case "opaque":
      return isFunctionName(value) ? writeFunctionNames(value.summary) : fromBinary(schemaOf("AttrValue"), value.bytes);
  }
}

const isFunctionName = ({ bytes, summary }: OpaqueRecord): boolean => bytes.length === 0 && summary !== "";

function writeFunctionNames(summary: string): AttrValue {
  const names = /^\[(.*)\]$/s.exec(summary)?.[1].split(", ");
  return names ? attrValue("list", { func: names.map((name) => ({ name })) }) : attrValue("func", { name: summary });
}

/** Creates an AttrValue. The protobuf library turns the plain objects in `value` into messages. */
function attrValue(field: AttrValue["value"]["case"], value: unknown): AttrValue {
  return create(schemaOf("AttrValue"), { value: { case: field, value } as AttrValue["value"] });
}

function writeBytes(bytes: Bytes): Uint8Array {
  return typeof bytes === "string" ? new TextEncoder().encode(bytes) : bytes;
}

function writeShape(shape: ShapeRecord) {
  return shape ? { dim: shape.map((size) => ({ size: BigInt(size) })) } : { unknownRank: true };
}

function writeTensor(tensor: AnyTensorRecord) {
  return { dtype: core().dtypeNumber(tensor.dtype), tensorShape: writeShape(tensor.shape), ...writeElements(tensor) };
}

/** A reader repeats the last listed element to fill the shape, so equal elements are written once. */
function writeElements(tensor: AnyTensorRecord) {
  if (tensor.dtype === "string") {
    const strings = tensor.data.map(writeBytes);
    const isUniform = strings.every((each) => each.length === strings[0].length && repeats(each, strings[0]));
    return { stringVal: isUniform ? strings.slice(0, 1) : strings };
  }
  const info = findDType(tensor.dtype) as DTypeInfo;
  const bytes = storedBytes(tensor);
  const first = bytes.subarray(0, info.width);
  const needed = repeats(bytes, first) ? first : bytes;
  if (needed.length > MAX_LISTED * info.width) return { tensorContent: bytes };
  const listed = [...new (listedArrayType(tensor.dtype))(new Uint8Array(needed).buffer)];
  return { [listFieldOf(info)]: info.kind === "bool" ? listed.map(Boolean) : listed };
}

/** Returns whether `bytes` only repeats `pattern`. Comparing bytes instead of numbers keeps 0 and −0 apart. */
function repeats(bytes: Uint8Array, pattern: Uint8Array): boolean {
  return bytes.every((byte, i) => byte === pattern[i % pattern.length]);
}
