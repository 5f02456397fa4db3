/** Converts single elements to and from text, and lists of elements to and from tensors. */
import { core } from "../core.ts";
import { isBigInteger } from "../dtypes.ts";
import { type DType, type Tensor, type TensorLike, tensorFromRecord, toValue } from "../tensor.ts";

export type Element = number | bigint | boolean | string;

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/;
const INTEGER = /^[+-]?\d{1,20}$/;
const INFINITY = /^[+-]?(inf|infinity|\u221e)$/;

/** Parses a number or boolean as JavaScript, Python or a spreadsheet spells it. A 64-bit integer becomes a bigint. */
export function readElement(spelling: string, dtype?: DType): Element | undefined {
  const text = spelling.trim().toLowerCase().replace("−", "-");
  if (isBigInteger(dtype) && INTEGER.test(text)) return BigInt(text);
  if (NUMBER.test(text)) return Number(text);
  if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (text === "true" || text === "false") return text === "true";
  return text === "nan" || text === "-nan" ? NaN : undefined;
}

/** Returns the shortest decimal that rounds to this float32, such as 0.1 for 0.10000000149011612. */
function shortest(value: number): number {
  if (value === 0) return value;
  for (let digits = 1; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

export function elementsOf({ dtype, data }: Tensor): Element[] {
  if (data instanceof Float32Array) return Array.from(data, shortest);
  return dtype === "bool" ? Array.from(data, Boolean) : [...data];
}

export const formatElement = (element: Element): string => (Object.is(element, -0) ? "-0" : String(element));

/** Converts a value by the rules for a literal: floats are rounded, and what an integer cannot hold is rejected. */
export function toTensor(value: TensorLike, dtype?: DType): Tensor {
  const record = toValue(value);
  return tensorFromRecord(core().convertValue(record, dtype ?? record.dtype));
}

export function fromElements(data: Element[], shape: readonly number[], dtype?: DType): Tensor {
  const natural = typeof data[0] === "boolean" ? "bool" : typeof data[0] === "string" ? "string" : "float32";
  return toTensor({ dtype: dtype ?? natural, shape, data } as TensorLike);
}
