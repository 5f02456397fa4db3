/** Converts between JavaScript's strings and the UTF-8 bytes that the core holds. */
import { GradscopeError } from "./errors.ts";
import type { Bytes } from "./records.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const encodeText = (text: string): Uint8Array => encoder.encode(text);

export function refuseLongText(what: string, remedy: string): never {
  throw new GradscopeError("RESOURCE_EXHAUSTED", `${what} is longer than a JavaScript string can be; ${remedy}`);
}

export function decodeText(bytes: Bytes): string {
  if (typeof bytes === "string") return bytes;
  try {
    const text = decoder.decode(bytes);
    if (text || bytes.length === 0) return text;
  } catch {
    // For text that is too long, Node throws and Chromium gives an empty string.
  }
  return refuseLongText(`a text of ${bytes.length} bytes`, "split it into shorter ones");
}
