// Reads and writes stored sketches. A saved file or a link holds its files' contents, and an autosave holds their
// digests. A change to a format needs a new version, a reader for the old one, and a fixture in tests/page/fixtures.

import { strFromU8, strToU8 } from "fflate";
import type { Sketch } from "../state/current";

const FORMAT = "gradscope-sketch";
const WITH_CONTENTS = 1;
const WITH_DIGESTS = 2;

export const NEWER = "It was made by a newer version of gradscope. Open it there.";
const DAMAGED = "It is damaged, or is not a gradscope sketch.";

export const toBase64 = (bytes: Uint8Array): string => btoa(strFromU8(bytes, true));
export const fromBase64 = (text: string): Uint8Array => strToU8(atob(text), true);

export const unixLines = (text: string): string => text.replace(/\r\n?/g, "\n");

/** Takes a script's title from its first line, or from the file name if the script starts with `load`. */
export const titleOf = (script: string): string =>
  (/^\s*load\("([^\n"]{0,60})/.exec(script) ?? /^\s*(?:\/\/\s*)?(.{0,60})/.exec(script))?.[1]?.trim() || "Untitled";

export const fileBytes = ({ files }: Sketch): number =>
  [...files.values()].reduce((sum, { length }) => sum + length, 0);

function write(
  version: number,
  { script, feeds }: Sketch,
  files: Iterable<readonly [string, string]>,
  savedAt?: number,
): string {
  return JSON.stringify({
    format: FORMAT,
    version,
    savedAt,
    script,
    feeds: Object.fromEntries(feeds),
    files: Object.fromEntries(files),
  });
}

export const writeSketch = (sketch: Sketch): string =>
  write(
    WITH_CONTENTS,
    sketch,
    Array.from(sketch.files, ([name, bytes]) => [name, toBase64(bytes)]),
  );

export const writeAutosave = (sketch: Sketch, digests: ReadonlyMap<string, string>, savedAt: number): string =>
  write(WITH_DIGESTS, sketch, digests, savedAt);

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

/** Parses a stored sketch. Files that it names by digest are listed in `missing` until they are looked up. */
export function readSketch(text: string): Sketch & { savedAt: number } {
  const { format, version, savedAt, script, feeds, files } = orDamaged(() => Object(JSON.parse(text)));
  if (format === FORMAT && version > WITH_DIGESTS) throw new Error(NEWER);
  if (format !== FORMAT || ![WITH_CONTENTS, WITH_DIGESTS].includes(version) || typeof script !== "string")
    throw new Error(DAMAGED);
  const [contents, digests] = version === WITH_CONTENTS ? [texts(files), []] : [[], texts(files)];
  return {
    script: unixLines(script),
    feeds: new Map(texts(feeds)),
    files: new Map(contents.map(([name, base64]) => [name, orDamaged(() => fromBase64(base64))])),
    missing: new Map(digests),
    savedAt: Number(savedAt) || 0,
  };
}
