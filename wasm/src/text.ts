/** Strings are bytes in the core and UTF-8 to callers. */
import type { Bytes } from "./records.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const encodeText = (text: string): Uint8Array => encoder.encode(text);
export const decodeText = (bytes: Bytes): string => (typeof bytes === "string" ? bytes : decoder.decode(bytes));
