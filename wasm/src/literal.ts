/** Flattens numbers and nested arrays. The core chooses their dtype later. */
import { LIMITS } from "../generated/constants.ts";
import { describe } from "./arguments.ts";
import { GradscopeError, refuse } from "./errors.ts";
import type { ElementsRecord, TensorRecord } from "./records.ts";
import { encodeText } from "./text.ts";

/** A literal has no dtype of its own, and takes that of the place where it is used. */
export type Literal = number | bigint | boolean | string | ArrayLike<number> | ArrayLike<bigint> | readonly Literal[];

// The core's limits are checked here too, because an array may contain itself or repeat one row many times.
const MAX_RANK = LIMITS.rank;
const MAX_ELEMENTS = LIMITS.tensorBytes / Float64Array.BYTES_PER_ELEMENT;

function isRow(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** Infers the shape from the first item at each depth, and returns it with the first element. */
function measure(literal: unknown): { shape: number[]; first: unknown; size: number } {
  const shape: number[] = [];
  let size = 1;
  let first = literal;
  for (; isRow(first); first = first[0]) {
    shape.push(first.length);
    size *= first.length;
    if (shape.length > MAX_RANK || size > MAX_ELEMENTS) {
      const limits = `${MAX_RANK} levels and ${MAX_ELEMENTS} elements`;
      throw new GradscopeError("RESOURCE_EXHAUSTED", `a nested array may have at most ${limits}`);
    }
  }
  return { shape, first, size };
}

const isWhole = (value: unknown): boolean => typeof value === "bigint" || Number.isInteger(value);

function toInt64(number: number | bigint): bigint {
  if (isWhole(number) && BigInt.asIntN(64, BigInt(number)) === BigInt(number)) return BigInt(number);
  return refuse(`int64 cannot hold ${number}`);
}

export function flattenLiteral(literal: unknown): TensorRecord {
  const { shape, first, size } = measure(literal);
  const kindOf = (item: unknown) => (typeof item === "bigint" ? "number" : typeof item);
  const kind = size === 0 ? "number" : kindOf(first);
  if (kind !== "number" && kind !== "boolean" && kind !== "string") {
    const expected = "a tensor ({ dtype, shape, data }), a number or a nested array of numbers";
    refuse(`expected ${expected}, but found ${describe(first)}`);
  }

  const items: unknown[] = [];
  const path: number[] = [];
  const visit = (value: unknown, depth: number): void => {
    const isLeaf = depth === shape.length;
    if (isLeaf ? kindOf(value) !== kind : !isRow(value) || value.length !== shape[depth]) {
      const fault = isLeaf && !isRow(value) ? "mixes kinds of element" : "is ragged";
      const expected = isLeaf ? `a ${kind}` : `an array of ${shape[depth]}`;
      const place = `[${path.slice(0, depth).join("][")}]`;
      refuse(`the array ${fault}: ${place} is ${describe(value)}, but should be ${expected} like the first`);
    }
    if (isLeaf) {
      items.push(value);
      return;
    }
    for (let i = 0; i < shape[depth]; i++) {
      path[depth] = i;
      visit((value as unknown[])[i], depth + 1);
    }
  };
  visit(literal, 0);
  return { ...pack(items, kind), shape };
}

function pack(items: unknown[], kind: "number" | "boolean" | "string"): ElementsRecord {
  if (kind === "string") return { dtype: "string", data: (items as string[]).map(encodeText) };
  if (kind === "boolean") return { dtype: "bool", data: new Uint8Array(items as number[]) };
  if (items.some((item) => typeof item === "bigint")) {
    const numbers = items as (number | bigint)[];
    const fitsUint64 = (each: number | bigint) => isWhole(each) && each >= 0 && each < 2n ** 64n;
    if (numbers.some((each) => each >= 2n ** 63n) && numbers.every(fitsUint64)) {
      return { dtype: "uint64", data: BigUint64Array.from(numbers, (each) => BigInt(each)) };
    }
    return { dtype: "int64", data: BigInt64Array.from(numbers, toInt64) };
  }
  return { dtype: "float64", data: new Float64Array(items as number[]) };
}

export function checkInteger(value: unknown): bigint {
  return isWhole(value) ? toInt64(value as number) : refuse(`expected a whole number, not ${describe(value)}`);
}
