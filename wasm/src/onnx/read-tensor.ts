import { type TensorProto, TensorProto_DataLocation, TensorProto_DataType } from "../../generated/onnx.ts";
import { core } from "../core.ts";
import { arrayTypeOf, type DTypeInfo, type FixedWidthDType, findDType, isHalf } from "../dtypes.ts";
import { refuse } from "../errors.ts";
import type { AttrRecord } from "../records.ts";
import { sizeOf } from "../tensor.ts";

/** Returns the contents of a file of external weights, given the path that the model has for it. */
export type ReadDataFile = (location: string) => Uint8Array;

export const COPY_AGAIN = "copy, download or export it again";

export const opaque = (summary: string): AttrRecord => ({
  kind: "opaque",
  value: { bytes: new Uint8Array(), summary },
});

/** Converts a tensor without copying its raw bytes. A tensor of a type that the core lacks becomes opaque. */
export function readTensor(tensor: TensorProto, readDataFile: ReadDataFile): AttrRecord {
  const shape = tensor.dims.map(Number);
  const info = findDType(core().onnxDType(tensor.dataType));
  if (!info) return opaque(`a tensor of the type ${TensorProto_DataType[tensor.dataType] ?? tensor.dataType}`);
  const what = tensor.name ? `the tensor '${tensor.name}'` : "a tensor";
  if (shape.some((size) => size < 0)) refuse(`${what} has the shape [${shape}]. The file is damaged; ${COPY_AGAIN}`);

  const check = (length: number, wanted: number, unit: string) => {
    if (length === wanted) return;
    const cause = `${what} of shape [${shape}] needs ${wanted} ${unit}, but has ${length}`;
    refuse(`${cause}. The file is damaged or cut short; ${COPY_AGAIN}`);
  };
  if (info.name === "string") {
    check(tensor.stringData.length, sizeOf(shape), "strings");
    return { kind: "tensor", value: { dtype: "string", shape, data: tensor.stringData } };
  }
  const wanted = sizeOf(shape) * info.width;
  const isExternal = tensor.dataLocation === TensorProto_DataLocation.EXTERNAL;
  const bytes = isExternal ? externalBytes(tensor, wanted, readDataFile) : ownBytes(tensor, info);
  check(bytes.length, wanted, "bytes");
  return { kind: "tensor", value: { dtype: info.name, shape, bytes } };
}

function ownBytes(tensor: TensorProto, { name, kind, width }: DTypeInfo): Uint8Array {
  if (tensor.rawData.length > 0) return tensor.rawData;
  // Every type without a list of its own is listed as int32, and half precision by its bits.
  let listed: readonly (number | bigint)[] = tensor.int32Data;
  if (name === "float32") listed = tensor.floatData;
  if (name === "float64") listed = tensor.doubleData;
  if (name === "int64") listed = tensor.int64Data;
  if (kind === "uint" && width >= 4) listed = width === 8 ? tensor.uint64Data : tensor.uint64Data.map(Number);
  const Elements = arrayTypeOf(isHalf(name) ? "uint16" : (name as FixedWidthDType));
  return new Uint8Array(new Elements(listed as number[]).buffer);
}

function externalBytes({ name, externalData }: TensorProto, wanted: number, readDataFile: ReadDataFile): Uint8Array {
  const setting = (key: string) => externalData.find((entry) => entry.key === key)?.value;
  const location = setting("location") ?? "";
  const file = readDataFile(location);
  const start = Number(setting("offset") ?? 0);
  const end = start + Number(setting("length") ?? wanted);
  if (start >= 0 && end <= file.length) return file.subarray(start, end);
  return refuse(
    `'${location}' ends before the tensor '${name}' does. It is cut short, or of another export; ${COPY_AGAIN}`,
  );
}
