/** Checks the arguments of the public API, since plain JavaScript can pass anything. */
import { GradscopeError, refuse } from "./errors.ts";

/** Describes a value briefly, for an error message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  const kind = value.constructor?.name;
  if (!kind || kind === "Object") return "an object";
  return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}

export function checkString(value: unknown, what: string): string {
  return typeof value === "string" ? value : refuse(`${what} must be a string, not ${describe(value)}`);
}

export function checkNumber(value: unknown, what: string): number {
  return Number.isFinite(value) ? (value as number) : refuse(`${what} must be a finite number, not ${describe(value)}`);
}

/** Accepts an integer that fits an int32 and is not negative. */
export function checkWholeNumber(value: unknown, what: string): number {
  const isWhole = Number.isInteger(value) && (value as number) >= 0 && (value as number) < 2 ** 31;
  return isWhole ? (value as number) : refuse(`${what} must be a whole number below 2³¹, not ${describe(value)}`);
}

export function checkBoolean(value: unknown, what: string): boolean {
  return typeof value === "boolean" ? value : refuse(`${what} must be true or false, not ${describe(value)}`);
}

export function checkBytes(value: unknown, what: string): Uint8Array {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return refuse(`${what} must be what a file holds, as a Uint8Array or an ArrayBuffer, not ${describe(value)}`);
}

export function checkBytesOrText(value: unknown, what: string): Uint8Array {
  return typeof value === "string" ? new TextEncoder().encode(value) : checkBytes(value, what);
}

/** Returns a copy of an array. Holes become undefined, so that they are rejected like any other wrong item. */
export function checkArray(value: unknown, what: string): unknown[] {
  return Array.isArray(value) ? [...value] : refuse(`${what} must be an array, not ${describe(value)}`);
}

/** Copies an array, or wraps any other value in an array of one. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? [...value] : [value];
}

/** Returns whether a value is an object literal, even one from another realm such as an iframe. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Throws for an unknown option, so that a misspelt one is not silently ignored. */
export function checkOptions<T extends object>(options: T | undefined, known: readonly string[], owner: string) {
  if (options === undefined) return {} as Partial<T>;
  if (!isPlainObject(options)) refuse(`the options of ${owner} must be an object, not ${describe(options)}`);
  for (const key in options) {
    if (known.includes(key)) continue;
    refuse(`${owner} has no option "${key}"; it takes ${known.length > 0 ? known.join(", ") : "none"}`);
  }
  return options as Partial<T>;
}

/** Returns a copy of a GradscopeError with `place` before its message. Any other error is returned unchanged. */
export function prefixError(error: unknown, place: string, node?: string): unknown {
  if (!(error instanceof GradscopeError)) return error;
  return new GradscopeError(error.code, `${place}: ${error.message}`, { node: error.node ?? node });
}

/** Runs `action`, and puts `place` before the message of any GradscopeError that it throws. */
export function withErrorPrefix<T>(place: string, action: () => T, node?: string): T {
  try {
    return action();
  } catch (error) {
    throw prefixError(error, place, node);
  }
}
