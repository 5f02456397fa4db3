import type { Shape } from "gradscope";
import type { OutputInfo } from "../sandbox/protocol";

const FULL_DIGITS = 6;
const MIN_WITH_EXPONENT = 1e6;

export const formatShape = (shape: Shape): string =>
  shape === null ? "[…]" : `[${shape.map((size) => size ?? "?").join(",")}]`;

export function formatType({ dtype, shape }: Pick<OutputInfo, "dtype" | "shape">): string {
  const type = dtype ?? "unknown type";
  if (shape === null) return `${type}, any shape`;
  return `${type} ${shape.length === 0 ? "scalar" : formatShape(shape)}`;
}

export function formatElement(element: unknown, dtype: string, digits = FULL_DIGITS): string {
  if (dtype === "bool") return String(Boolean(element));
  if (dtype === "string") return JSON.stringify(element);
  if (typeof element !== "number" || !dtype.includes("float")) return String(element);
  if (!Number.isFinite(element)) return String(element).replace("Infinity", "∞");
  // The digits before the point are all shown, which takes no more room than an exponent.
  const whole = Math.abs(element) < MIN_WITH_EXPONENT ? String(Math.trunc(Math.abs(element))).length : 0;
  const rounded = Number(element.toPrecision(Math.max(digits, whole)));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < MIN_WITH_EXPONENT);
  return plain ? String(rounded) : rounded.toExponential();
}

/** Finds the fewest digits, at least `least`, that tell these elements apart as well as full precision does. */
export function digitsToTellApart(elements: unknown[], dtype: string, least: number): number {
  const kinds = (digits: number) => new Set(elements.map((element) => formatElement(element, dtype, digits))).size;
  let digits = least;
  while (digits < FULL_DIGITS && kinds(digits) < kinds(FULL_DIGITS)) digits++;
  return digits;
}

/** Formats a derivative as "∂y/∂x". A name that contains a slash or a space is bracketed. */
export function formatDerivative(ys: readonly string[], x: string): string {
  const term = (text: string) => (/[/ ]/.test(text) ? `(${text})` : text);
  return `∂${term(ys.join(" + "))}/∂${term(x)}`;
}

export const formatTrips = (count: number): string => `${count.toLocaleString("en")} ${count === 1 ? "trip" : "trips"}`;

export function formatTime(milliseconds: number): string {
  const round = (value: number) => Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString("en");
  return milliseconds >= 1 ? `${round(milliseconds)} ms` : `${round(1000 * milliseconds)} µs`;
}
