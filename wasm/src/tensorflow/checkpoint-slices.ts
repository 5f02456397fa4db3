/** A checkpoint may store a tensor as several slices, each under a key of its own. */

import type { TensorSliceProto } from "../../generated/tensorflow.js";
import { findDType } from "../dtypes.ts";
import type { AnyTensorRecord } from "../records.ts";
import { sizeOf } from "../tensor.ts";

/** A block is a rectangular part of a tensor. */
export interface Block {
  begin: readonly number[];
  shape: readonly number[];
}

interface Slice {
  begin: readonly number[];
  tensor: AnyTensorRecord;
}

/**
 * Returns the block that a slice covers. An extent without a length covers its whole axis.
 * @internal
 */
export function blockOf({ extent }: TensorSliceProto, whole: readonly number[]): Block {
  return {
    begin: whole.map((_, axis) => Number(extent[axis]?.start ?? 0)),
    shape: whole.map((size, axis) => Number(extent[axis]?.hasLength.value ?? size)),
  };
}

export function overlapOf(a: Block, b: Block): Block {
  const begin = a.begin.map((start, axis) => Math.max(start, b.begin[axis]));
  const end = (block: Block, axis: number) => block.begin[axis] + block.shape[axis];
  return { begin, shape: begin.map((start, axis) => Math.max(0, Math.min(end(a, axis), end(b, axis)) - start)) };
}

/**
 * Returns the key under which a slice is stored, as bytes joined by commas. The key holds the tensor's key and the
 * slice's extents in TensorFlow's OrderedCode.
 * @internal
 */
export function sliceKey(key: string, { extent }: TensorSliceProto): string {
  const name = [...new TextEncoder().encode(key)].flatMap((byte) => (byte === 0 ? [0, 255] : [byte]));
  const rank = extent.length === 0 ? [0] : [1, extent.length];
  const extents = extent.flatMap(({ start, hasLength }) => [start, hasLength.value ?? -1n].flatMap(orderedNumber));
  return [0, ...name, 0, 1, ...rank, ...extents].join();
}

/** Encodes a number in OrderedCode: one set bit for each byte, then the big-endian value. Only −1 may be negative. */
function orderedNumber(number: bigint): number[] {
  if (number < 0n) return [0x7f];
  let length = 1n;
  while (number >> (7n * length - 1n) > 0n) length++;
  const bits = (((1n << length) - 1n) << (7n * length)) | number;
  return Array.from({ length: Number(length) }, (_, i) => Number((bits >> (8n * (length - 1n - BigInt(i)))) & 255n));
}

/** Returns a tensor's bytes or, for strings, its elements. `widthOf` says how many of these make one element. */
export const elementsOf = (tensor: AnyTensorRecord): ArrayLike<unknown> =>
  "bytes" in tensor ? tensor.bytes : tensor.data;
export const widthOf = (tensor: AnyTensorRecord): number => ("bytes" in tensor && findDType(tensor.dtype)?.width) || 1;

/** Assembles a block from slices. Returns undefined unless they cover each of its elements exactly once. */
export function joinSlices(slices: readonly Slice[], wanted: Block): AnyTensorRecord | undefined {
  const overlaps = slices.map(({ begin, tensor }) => overlapOf({ begin, shape: tensor.shape }, wanted));
  const count = sizeOf(wanted.shape);
  if (slices.length === 0 || overlaps.reduce((sum, { shape }) => sum + sizeOf(shape), 0) !== count) return undefined;
  const { tensor: first } = slices[0];
  if (slices.length === 1 && String(first.shape) === String(wanted.shape)) return first;

  const width = widthOf(first);
  const joined: { [index: number]: unknown } = "bytes" in first ? new Uint8Array(count * width) : new Array(count);
  const isSet = new Uint8Array(count);
  slices.forEach(({ begin, tensor }, i) => {
    const overlap = overlaps[i];
    const elements = elementsOf(tensor);
    const rowLength = overlap.shape.at(-1) ?? 1;
    for (let element = 0; element < sizeOf(overlap.shape); element += rowLength) {
      const from = offsetIn({ begin, shape: tensor.shape }, overlap, element);
      const to = offsetIn(wanted, overlap, element);
      for (let j = 0; j < rowLength * width; j++) joined[to * width + j] = elements[from * width + j];
      isSet.fill(1, to, to + rowLength);
    }
  });
  if (isSet.includes(0)) return undefined;
  return { ...first, shape: wanted.shape, ["bytes" in first ? "bytes" : "data"]: joined };
}

/** Converts a row-major position in `inner` to one in `outer`, which contains `inner`. */
function offsetIn(outer: Block, inner: Block, element: number): number {
  let [offset, stride, rest] = [0, 1, element];
  for (let axis = inner.shape.length - 1; axis >= 0; axis--) {
    offset += (inner.begin[axis] + (rest % inner.shape[axis]) - outer.begin[axis]) * stride;
    stride *= outer.shape[axis];
    rest = Math.floor(rest / inner.shape[axis]);
  }
  return offset;
}
