// Encodes a sketch as a URL fragment, which browsers send to no server: "#sketch=1." and then deflated base64url.

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import type { Sketch } from "../state/current";
import { fileBytes, fromBase64, NEWER, readSketch, toBase64, writeSketch } from "./format";

export const LINK_PREFIX = "#sketch=";
/** A link or an example's address with this suffix shows only the drawing, its plots and its sliders. */
export const EMBED_SUFFIX = "&embed";
const VERSION = 1;
const MAX_CHARACTERS = 100_000;
const MAX_BYTES = 4 * 2 ** 20;

const TOO_LARGE = "The sketch is too large for a link. Use Save, and send the file instead.";
const DAMAGED = "It is damaged, or was cut short on its way. Ask for it again.";

export function writeLink(sketch: Sketch): string {
  if (fileBytes(sketch) > MAX_BYTES) throw new Error(TOO_LARGE);
  const bytes = strToU8(writeSketch(sketch));
  const base64 = toBase64(deflateSync(bytes));
  if (bytes.length > MAX_BYTES || base64.length > MAX_CHARACTERS) throw new Error(TOO_LARGE);
  return `${LINK_PREFIX}${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

function inflate(base64url: string): Uint8Array {
  try {
    const deflated = fromBase64(base64url.replaceAll("-", "+").replaceAll("_", "/"));
    // A buffer of fixed size keeps a small link from unpacking into gigabytes.
    return inflateSync(deflated, { out: new Uint8Array(MAX_BYTES + 1) });
  } catch {
    throw new Error(DAMAGED);
  }
}

/**
 * Decodes a link. It ignores what follows the payload, such as the full stop of a sentence that the link was pasted in.
 */
export function readLink(fragment: string): Sketch {
  const [, version, payload = ""] = /^(\d+)\.([\w-]+)/.exec(fragment.slice(LINK_PREFIX.length)) ?? [];
  if (Number(version) > VERSION) throw new Error(NEWER);
  if (Number(version) !== VERSION) throw new Error(DAMAGED);
  if (payload.length > MAX_CHARACTERS) throw new Error(TOO_LARGE);
  const bytes = inflate(payload);
  if (bytes.length > MAX_BYTES) throw new Error(TOO_LARGE);
  return readSketch(strFromU8(bytes));
}
