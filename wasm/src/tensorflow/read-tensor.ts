import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { TensorProto, TensorShapeProto } from "../../generated/tensorflow.js";
import { arrayTypeOf, type DTypeInfo, type FixedWidthDType, findDType, isHalf } from "../dtypes.ts";
import type { AnyTensorRecord, Bytes, ShapeRecord } from "../records.ts";
import { sizeOf } from "../tensor.ts";
import { dtypeLabel } from "./schema.ts";

/** Returns undefined for a shape that the core cannot hold exactly. */
export function readShape(shape: TensorShapeProto | undefined): ShapeRecord | undefined {
  if (shape?.unknownRank) return null;
  const sizes = shape?.dim.map(({ size }) => Number(size)) ?? [];
  return sizes.every((size) => Number.isSafeInteger(size) && size >= -1) ? sizes : undefined;
}

/** Returns undefined if the core lacks the tensor's dtype, or if its shape and its content disagree. */
export function readTensor(tensor: TensorProto): AnyTensorRecord | undefined {
  const shape = readShape(tensor.tensorShape);
  const info = findDType(tensor.dtype);
  if (!info || !shape || shape.includes(-1)) return undefined;
  const count = sizeOf(shape);
  const { name: dtype, width } = info;
  const content = tensor.tensorContent;
  if (dtype === "string") {
    const data = content.length > 0 ? packedStrings(content, count) : tensor.stringVal.slice(0, count);
    return data && { dtype, shape, data };
  }
  if (content.length > 0) return content.length === count * width ? { dtype, shape, bytes: content } : undefined;
  // The core expands a list that is too short. A list that is too long is cut, as in TensorFlow.
  const listed = new (listedArrayType(dtype))(tensor[listFieldOf(info)] as number[]);
  return { dtype, shape, bytes: new Uint8Array(listed.buffer).subarray(0, count * width) };
}

/** Names the field of a TensorProto that lists the elements of this dtype. */
export function listFieldOf({ kind, width }: DTypeInfo) {
  if (kind === "bool") return "boolVal";
  if (kind === "float") return width === 2 ? "halfVal" : width === 4 ? "floatVal" : "doubleVal";
  if (width === 8) return kind === "int" ? "int64Val" : "uint64Val";
  return kind === "uint" && width === 4 ? "uint32Val" : "intVal";
}

/** Returns the typed array that converts the numbers of a TensorProto's list field to and from stored bytes. */
export const listedArrayType = (dtype: FixedWidthDType) => arrayTypeOf(isHalf(dtype) ? "uint16" : dtype);

export function describeTensor({ dtype, tensorShape, tensorContent }: TensorProto): string {
  const shape = tensorShape?.unknownRank ? "<unknown>" : `[${tensorShape?.dim.map(({ size }) => size) ?? ""}]`;
  const content = tensorContent.length > 0 ? ` in ${tensorContent.length} bytes` : "";
  return `a ${dtypeLabel(dtype)} tensor of shape ${shape}${content}`;
}

/** Decodes strings that are packed as all their lengths, in varints, followed by all their bytes. */
function packedStrings(content: Uint8Array, count: number): Bytes[] | undefined {
  const reader = new BinaryReader(content);
  const lengths: number[] = [];
  try {
    while (lengths.length < count) lengths.push(reader.uint32());
  } catch {
    return undefined;
  }
  let end = reader.pos;
  const data = lengths.map((length) => {
    end += length;
    return content.subarray(end - length, end);
  });
  return end === content.length ? data : undefined;
}
