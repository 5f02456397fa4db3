/** Looks up dtypes, and the typed array in which JavaScript holds the elements of each. */
import { DTYPES, type DType } from "../generated/constants.ts";

/** Maps each dtype to the type of a tensor's `data`. */
export interface TensorData {
  float32: Float32Array;
  float64: Float64Array;
  /** The values are rounded to float16, but held as float32. */
  float16: Float32Array;
  /** The values are rounded to bfloat16, but held as float32. */
  bfloat16: Float32Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
}

export type { DType };
export type FixedWidthDType = Exclude<DType, "string">;
export type NumberArray = TensorData[FixedWidthDType];

export interface DTypeInfo {
  name: DType;
  /** A GraphDef identifies the dtype by this number. */
  number: number;
  /** One stored element takes this many bytes. It is 0 for a string. */
  width: number;
  kind: "float" | "int" | "uint" | "bool" | "string";
}

export interface ArrayType {
  new (elements: number | ArrayBufferLike | ArrayLike<number> | ArrayLike<bigint>): NumberArray;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

/** The typed arrays are keyed by a dtype's kind, and then by its width. */
const ARRAY_TYPES: Record<string, Record<number, unknown>> = {
  float: { 2: Float32Array, 4: Float32Array, 8: Float64Array },
  int: { 1: Int8Array, 2: Int16Array, 4: Int32Array, 8: BigInt64Array },
  uint: { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array },
  bool: { 1: Uint8Array },
};

const BY_NAME_OR_NUMBER = new Map<unknown, Readonly<DTypeInfo>>(
  DTYPES.flatMap((info) => [info.name, info.number].map((key) => [key, info] as const)),
);

/** Lists the dtypes that a tensor can have. */
export function listDTypes(): DTypeInfo[] {
  return DTYPES.map((info) => ({ ...info }));
}

/** Finds a dtype by its name or its number. */
export function findDType(key: unknown): Readonly<DTypeInfo> | undefined {
  return BY_NAME_OR_NUMBER.get(key);
}

export function arrayTypeOf(dtype: FixedWidthDType): ArrayType {
  const { kind, width } = findDType(dtype) as DTypeInfo;
  return ARRAY_TYPES[kind][width] as ArrayType;
}

/** Returns whether a dtype is a 16-bit float, which JavaScript holds as float32 while the core stores 16 bits. */
export function isHalf(dtype: unknown): boolean {
  const info = findDType(dtype);
  return info?.kind === "float" && info.width === 2;
}

/** Returns whether the elements of a dtype are bigints. */
export function isBigInteger(dtype: unknown): boolean {
  const info = findDType(dtype);
  return info?.width === 8 && info.kind !== "float";
}
