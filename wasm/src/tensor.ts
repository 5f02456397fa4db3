/** Defines tensors as callers hold them, and converts them to and from the core's records. */
import { checkArray, describe } from "./arguments.ts";
import { core } from "./core.ts";
import { arrayTypeOf, type DType, findDType, isHalf, listDTypes, type TensorData } from "./dtypes.ts";
import { refuse } from "./errors.ts";
import { flattenLiteral, type Literal } from "./literal.ts";
import type { ValueRecord } from "./native.ts";
import type { ShapeRecord, StoredTensorRecord, TensorRecord } from "./records.ts";
import { decodeText } from "./text.ts";

export type { DType, TensorData };

/** A tensor is a row-major array whose memory JavaScript owns. */
export type Tensor<D extends DType = DType> = { [K in D]: { dtype: K; shape: number[]; data: TensorData[K] } }[D];

export type FloatDType = "float16" | "bfloat16" | "float32" | "float64";

/** A value can be given as a tensor, whose `data` may also be a plain array, or as a literal. */
export type TensorLike =
  | { dtype: DType; shape: readonly number[]; data: TensorData[DType] | readonly (number | bigint | boolean)[] }
  | Literal;

/** An unknown size is `null`, and a shape of unknown rank is `null` as a whole. */
export type Shape = readonly (number | null)[] | null;

const dataTypeName = (dtype: DType): string => (dtype === "string" ? "array of strings" : arrayTypeOf(dtype).name);

/** Returns the class name of a typed array, even one from another realm such as an iframe. */
function arrayName(data: unknown): string | undefined {
  return ArrayBuffer.isView(data) ? (data as Uint8Array)[Symbol.toStringTag] : undefined;
}

export function isTypedFor(dtype: DType, data: unknown): boolean {
  return arrayName(data) === dataTypeName(dtype);
}

export function sizeOf(shape: readonly number[]): number {
  return shape.includes(0) ? 0 : shape.reduce((product, size) => product * size, 1);
}

function checkSize(size: unknown): number {
  if (Number.isSafeInteger(size) && (size as number) >= 0) return size as number;
  return refuse(`a size in a shape must be a whole number, 0 or more, not ${describe(size)}`);
}

export function shapeToRecord(shape: unknown): ShapeRecord {
  if (shape === null) return null;
  return checkArray(shape, "a shape").map((size) => (size === null || size === -1 ? -1 : checkSize(size)));
}

export function shapeFromRecord(shape: ShapeRecord): Shape {
  return shape && Object.freeze(shape.map((size) => (size < 0 ? null : size)));
}

function tensorToValue({ dtype, shape: sizes, data }: { dtype: DType; shape: unknown; data: unknown }): ValueRecord {
  if (typeof dtype !== "string" || !findDType(dtype)) {
    const names = listDTypes().map(({ name }) => name);
    refuse(`a tensor's dtype must be one of ${names.join(", ")}, not ${describe(dtype)}`);
  }
  const shape = checkArray(sizes, "a tensor's shape").map(checkSize);
  const isTyped = isTypedFor(dtype, data);
  if (!isTyped && !Array.isArray(data)) {
    refuse(`the data of a ${dtype} tensor must be a ${dataTypeName(dtype)} or a plain array, not ${describe(data)}`);
  }
  const { length } = data as unknown[];
  if (length !== sizeOf(shape)) refuse(`shape [${shape}] holds ${sizeOf(shape)} elements, but data has ${length}`);
  if (isTyped || length === 0) return { elements: { dtype, shape, data } as TensorRecord, literal: false };

  const asTruth = (item: unknown) => (item === 0 || item === 1 ? item === 1 : item);
  const flat = flattenLiteral(dtype === "bool" ? (data as unknown[]).map(asTruth) : data);
  if (flat.shape.length > 1) refuse("a tensor's data must be flat; or pass the nested array itself as the tensor");
  return { elements: { ...flat, shape }, literal: true, dtype };
}

export function isTensorObject(value: unknown): value is Tensor {
  return typeof value === "object" && value !== null && ("data" in value || "dtype" in value);
}

/**
 * Checks and converts anything that stands for a tensor. A bare typed array of float32, float64, int32 or int64 keeps
 * its dtype, and any other array is a literal.
 */
export function toValue(value: unknown): ValueRecord {
  if (isTensorObject(value)) return tensorToValue(value);
  if (ArrayBuffer.isView(value)) {
    const shape = [(value as Uint8Array).length];
    const dtype = (["float32", "float64", "int32", "int64"] as const).find((each) => isTypedFor(each, value));
    if (dtype) return { ...tensorToValue({ dtype, shape, data: value }), bare: true };
    if (isTypedFor("uint8", value))
      return { ...tensorToValue({ dtype: "uint8", shape, data: value }), literal: true, bare: true };
  }
  return { elements: flattenLiteral(value), literal: true };
}

export function tensorFromRecord(record: TensorRecord): Tensor {
  return (record.dtype === "string" ? { ...record, data: record.data.map(decodeText) } : record) as Tensor;
}

export type Nested<Element> = Element | Nested<Element>[];

/** Returns a tensor's elements as nested arrays, or a scalar's one element. Bools become true and false. */
export function toArray<D extends DType>(tensor: Tensor<D>): Nested<D extends "bool" ? boolean : TensorData[D][number]>;
export function toArray(tensor: Tensor): unknown {
  if (!isTensorObject(tensor)) refuse(`toArray takes a tensor, such as a run gives, not ${describe(tensor)}`);
  const { dtype, shape, data } = tensor;
  let next = 0;
  const nest = (axis: number): unknown => {
    if (axis < shape.length) return Array.from({ length: shape[axis] }, () => nest(axis + 1));
    return dtype === "bool" ? Boolean(data[next++]) : data[next++];
  };
  return nest(0);
}

/** Returns the elements as the core and files store them, little-endian. Only 16-bit floats need a copy. */
export function storedBytes(tensor: Exclude<TensorRecord, { dtype: "string" }> | StoredTensorRecord): Uint8Array {
  if ("bytes" in tensor) return tensor.bytes;
  const { dtype, data } = tensor;
  if (!isHalf(dtype)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return core().storedBytes({ elements: { ...tensor, shape: [data.length] }, literal: false });
}
