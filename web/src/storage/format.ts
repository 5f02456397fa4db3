// The one form in which a sketch is stored: in a file, in the browser and, compressed, in a link.
// A change to it needs a new VERSION, a reader for the old one, and a fixture in tests/page/fixtures.

import { strFromU8, strToU8 } from "fflate";
import type { Sketch } from "../state/sketch";

const FORMAT = "gradscope-sketch";
const VERSION = 1;

export const NEWER = "It was made by a newer version of gradscope. Open it there.";
const DAMAGED = "It is damaged, or is not a gradscope sketch.";

export const toBase64 = (bytes: Uint8Array): string => btoa(strFromU8(bytes, true));
export const fromBase64 = (text: string): Uint8Array => strToU8(atob(text), true);

export const unixLines = (text: string): string => text.replace(/\r\n?/g, "\n");

/** A script's first line is its title if it is a comment. */
export const titleOf = (script: string): string =>
  /^\s*(?:\/\/\s*|load\(")?([^\n"]{0,60})/.exec(script)?.[1]?.trim() || "Untitled";

export const fileBytes = ({ files }: Sketch): number =>
  [...files.values()].reduce((sum, { length }) => sum + length, 0);

export function writeSketch({ script, feeds, files }: Sketch, extra: { savedAt?: number } = {}): string {
  return JSON.stringify({
    format: FORMAT,
    version: VERSION,
    ...extra,
    script,
    feeds: Object.fromEntries(feeds),
    files: Object.fromEntries(Array.from(files, ([name, bytes]) => [name, toBase64(bytes)])),
  });
}

function texts(record: unknown = {}): [string, string][] {
  if (typeof record !== "object" || record === null) throw new Error(DAMAGED);
  if (Object.values(record).some((value) => typeof value !== "string")) throw new Error(DAMAGED);
  return Object.entries(record);
}

function orDamaged<T>(read: () => T): T {
  try {
    return read();
  } catch {
    throw new Error(DAMAGED);
  }
}

export function readSketch(text: string): Sketch & { savedAt: number } {
  const { format, version, savedAt, script, feeds, files } = orDamaged(() => Object(JSON.parse(text)));
  if (format === FORMAT && version > VERSION) throw new Error(NEWER);
  if (format !== FORMAT || version !== VERSION || typeof script !== "string") throw new Error(DAMAGED);
  return {
    script: unixLines(script),
    feeds: new Map(texts(feeds)),
    files: new Map(texts(files).map(([name, base64]) => [name, orDamaged(() => fromBase64(base64))])),
    savedAt: Number(savedAt) || 0,
  };
}
