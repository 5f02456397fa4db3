/** Reads and writes JSON of the form `{ dtype, shape, data }`. */
// The package's main file generates code from a string as it loads, which some hosts forbid.
import parseJson5 from "json5/lib/parse.js";
import { isBigInteger } from "../dtypes.ts";
import { refuse } from "../errors.ts";
import { flattenLiteral } from "../literal.ts";
import type { DType, Tensor } from "../tensor.ts";
import { type Element, elementsOf, formatElement, fromElements, readElement } from "./elements.ts";

/** This depth exceeds the rank that a tensor may have, so that deeper nesting gets the usual error about rank. */
const MAX_DEPTH = 65;

function parse(text: string): Record<string, unknown> {
  try {
    return parseJson5(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const fault = error.message.replace("JSON5: ", "").replace(/ at (\d+):\d+$/, " on line $1");
    return refuse(`${fault}; write a value such as 3, true, "text" or [[1, 2], [3, 4]]`);
  }
}

function readWord(word: string, dtype: DType | undefined): Element {
  return readElement(word, dtype) ?? refuse(`"${word.slice(0, 40)}" is not a number; for a missing one, write NaN`);
}

function readNested(nested: unknown, dtype: DType | undefined, statedShape?: number[]): Tensor {
  const literal = asNumbers(nested, dtype, 0);
  const { shape } = flattenLiteral(literal);
  const elements = [literal].flat(shape.length + 1) as Element[];
  return fromElements(elements, statedShape ?? shape, dtype);
}

/**
 * Converts the strings in nested arrays to numbers. Strict JSON needs strings for NaN, infinity and 64-bit integers.
 */
function asNumbers(value: unknown, dtype: DType | undefined, depth: number): unknown {
  if (dtype === undefined || dtype === "string" || depth > MAX_DEPTH) return value;
  if (Array.isArray(value)) return value.map((item) => asNumbers(item, dtype, depth + 1));
  if (isBigInteger(dtype) && typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    refuse(`JSON numbers as large as ${value} lose digits; put it in quotes`);
  }
  return typeof value === "string" ? readWord(value, dtype) : value;
}

export function readJsonObject(text: string, dtype?: DType): Tensor {
  const value = parse(text);
  if (!("data" in value)) {
    const keys = Object.keys(value).slice(0, 5).join(", ") || "nothing";
    refuse(`expected a nested array or { dtype, shape, data }, but found an object with ${keys}`);
  }
  // `fromElements` checks the dtype and the shape.
  return readNested(value.data, dtype ?? (value.dtype as DType | undefined), value.shape as number[] | undefined);
}

function toJson(element: Element): string {
  if (typeof element === "string") return JSON.stringify(element);
  const isExact =
    typeof element === "bigint" ? Number.isSafeInteger(Number(element)) : Number.isFinite(Number(element));
  return isExact ? formatElement(element) : `"${element}"`;
}

export function writeJson(tensor: Tensor): string {
  return `{"dtype":"${tensor.dtype}","shape":[${tensor.shape}],"data":[${elementsOf(tensor).map(toJson)}]}\n`;
}
