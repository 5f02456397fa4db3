import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { ElementsRecord, ShapeRecord, TensorRecord } from "../records.ts";
import { sizeOf } from "../tensor.ts";
import { dtypeLabel, type TensorProto, type TensorShapeProto } from "./schema.ts";

/** Undefined for a shape that the core cannot hold exactly. */
export function readShape(shape: TensorShapeProto | undefined): ShapeRecord | undefined {
  if (shape?.unknownRank) return null;
  const sizes = shape?.dim.map(({ size }) => Number(size)) ?? [];
  return sizes.every((size) => Number.isSafeInteger(size) && size >= -1) ? sizes : undefined;
}

/** Undefined for a tensor of a foreign dtype, or one whose parts disagree. */
export function readTensor(tensor: TensorProto): TensorRecord | undefined {
  const shape = readShape(tensor.tensorShape);
  if (!shape || shape.includes(-1)) return undefined;
  const count = sizeOf(shape);
  const elements = tensor.tensorContent.length > 0 ? packedElements(tensor, count) : listedElements(tensor, count);
  return elements && { ...elements, shape };
}

export function describeTensor({ dtype, tensorShape, tensorContent }: TensorProto): string {
  const shape = tensorShape?.unknownRank ? "<unknown>" : `[${tensorShape?.dim.map(({ size }) => size) ?? ""}]`;
  const content = tensorContent.length > 0 ? ` in ${tensorContent.length} bytes` : "";
  return `a ${dtypeLabel(dtype)} tensor of shape ${shape}${content}`;
}

/** A short list is left for the core to expand. Of a long one TensorFlow, too, takes only what fits. */
function listedElements(tensor: TensorProto, count: number): ElementsRecord | undefined {
  switch (dtypeLabel(tensor.dtype)) {
    case "DT_FLOAT":
      return { dtype: "float32", data: new Float32Array(tensor.floatVal).subarray(0, count) };
    case "DT_DOUBLE":
      return { dtype: "float64", data: new Float64Array(tensor.doubleVal).subarray(0, count) };
    case "DT_INT32":
      return { dtype: "int32", data: new Int32Array(tensor.intVal).subarray(0, count) };
    case "DT_INT64":
      return { dtype: "int64", data: new BigInt64Array(tensor.int64Val).subarray(0, count) };
    case "DT_BOOL":
      return { dtype: "bool", data: Uint8Array.from(tensor.boolVal, Number).subarray(0, count) };
    case "DT_STRING":
      return { dtype: "string", data: tensor.stringVal.slice(0, count) };
    default:
      return undefined;
  }
}

function packedElements({ dtype, tensorContent }: TensorProto, count: number): ElementsRecord | undefined {
  const holds = (width: number) => tensorContent.length === count * width;
  // The content may start at any offset of the file, and a typed array must be aligned.
  const aligned = () => new Uint8Array(tensorContent).buffer;
  switch (dtypeLabel(dtype)) {
    case "DT_FLOAT":
      return holds(4) ? { dtype: "float32", data: new Float32Array(aligned()) } : undefined;
    case "DT_DOUBLE":
      return holds(8) ? { dtype: "float64", data: new Float64Array(aligned()) } : undefined;
    case "DT_INT32":
      return holds(4) ? { dtype: "int32", data: new Int32Array(aligned()) } : undefined;
    case "DT_INT64":
      return holds(8) ? { dtype: "int64", data: new BigInt64Array(aligned()) } : undefined;
    case "DT_BOOL":
      return holds(1) ? { dtype: "bool", data: Uint8Array.from(tensorContent, Math.sign) } : undefined;
    case "DT_STRING":
      return packedStrings(tensorContent, count);
    default:
      return undefined;
  }
}

/** Every string's length as a varint, then every string's bytes. */
function packedStrings(content: Uint8Array, count: number): ElementsRecord | undefined {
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
  return end === content.length ? { dtype: "string", data } : undefined;
}
