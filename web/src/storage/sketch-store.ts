// Stores the user's sketches. Each is one localStorage key, written synchronously, that names its files in the file
// store. Whatever the browser will not keep stays in this tab's memory.

import { toProblem } from "../rpc/problem";
import type { Sketch } from "../state/current";
import { deleteUnused, digestOf, isStored, knownDigest, loadFile, storeFile } from "./file-store";
import { readSketch, writeAutosave } from "./format";

const PREFIX = "gradscope.sketch.";

export type StoredSketch = { id: string; savedAt: number } & ({ sketch: Sketch } | { sketch: null; why: string });

/** These entries are not fully stored, so closing the tab would lose all or part of them. */
const inMemory = new Map<string, StoredSketch>();

export const hasUnstored = (): boolean => inMemory.size > 0;

/** Returns null if `use` throws. Browsers throw on any use of disabled storage, and on a write to full storage. */
export function tryStorage<T>(use: () => T): T | null {
  try {
    return use();
  } catch {
    return null;
  }
}

export const newId = (): string => crypto.getRandomValues(new Uint32Array(2)).join("-");

export const storedText = (id: string): string | null => tryStorage(() => localStorage.getItem(PREFIX + id));

const storedIds = (): string[] =>
  (tryStorage(() => Object.keys(localStorage)) ?? [])
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));

function read(id: string): StoredSketch {
  try {
    const sketch = readSketch(storedText(id) ?? "");
    return { id, savedAt: sketch.savedAt, sketch };
  } catch (error) {
    return { id, savedAt: 0, sketch: null, why: toProblem(error).message };
  }
}

/** Lists the stored sketches, latest first. An entry that cannot be read is listed too, and is never overwritten. */
export const entries = (): StoredSketch[] =>
  [...new Set([...storedIds(), ...inMemory.keys()])]
    .map((id) => inMemory.get(id) ?? read(id))
    .sort((a, b) => b.savedAt - a.savedAt);

/** Maps the paths of a sketch's files to their digests, for the files whose digest is already known. */
export function digestsOf({ files, missing = new Map() }: Sketch): Map<string, string> {
  const known = [...files].flatMap(([path, bytes]) => {
    const digest = knownDigest(bytes);
    return digest ? [[path, digest] as const] : [];
  });
  return new Map([...missing, ...known]);
}

/** Writes the script and the feeds, and returns whether that succeeded. `storeFiles` stores the files afterwards. */
export function put(id: string, sketch: Sketch, savedAt = Date.now()): boolean {
  const isWritten = tryStorage(() => {
    localStorage.setItem(PREFIX + id, writeAutosave(sketch, digestsOf(sketch), savedAt));
    return true;
  });
  if (isWritten && [...sketch.files.values()].every(isStored)) inMemory.delete(id);
  else inMemory.set(id, { id, savedAt, sketch });
  return isWritten === true;
}

/** Stores an entry's files. `rewrite` is called when their digests are known, and again when they are stored. */
export async function storeFiles({ files }: Sketch, rewrite: () => void): Promise<void> {
  const fresh = [...files.values()].filter((bytes) => !isStored(bytes));
  if (fresh.length === 0) return;
  await Promise.all(fresh.map(digestOf));
  // The entry names a file before the file is stored, so that another tab never deletes the file as unused.
  rewrite();
  for (const bytes of fresh) await storeFile(bytes);
  rewrite();
}

/** Rewrites an entry that is waiting for its files to be stored. */
export function putAgain(id: string): void {
  const { sketch, savedAt } = inMemory.get(id) ?? {};
  if (sketch) put(id, sketch, savedAt);
}

/** Loads the files that a sketch names by digest. Files that the browser does not have stay in `missing`. */
export async function withFiles(sketch: Sketch): Promise<Sketch> {
  const [files, missing] = [new Map(sketch.files), new Map(sketch.missing)];
  for (const [path, digest] of missing) {
    const bytes = await loadFile(digest).catch(() => undefined);
    if (bytes && missing.delete(path)) files.set(path, bytes);
  }
  return { ...sketch, files, missing };
}

/** Deletes an entry, and returns the function that restores it. Its files stay until the page is next opened. */
export function remove(id: string): () => void {
  const [unstored, text] = [inMemory.get(id), storedText(id)];
  inMemory.delete(id);
  tryStorage(() => localStorage.removeItem(PREFIX + id));
  return () => {
    if (unstored) inMemory.set(id, unstored);
    if (text !== null) tryStorage(() => localStorage.setItem(PREFIX + id, text));
  };
}

/**
 * Deletes the files that no entry names, and moves the files of version 1 entries into the file store. Such an entry is
 * rewritten only when all its files are there, and only if no tab has changed it meanwhile.
 */
export async function tidyStorage(): Promise<void> {
  const namedInMemory = () =>
    [...inMemory.values()].flatMap(({ sketch }) => (sketch ? [...digestsOf(sketch).values()] : []));
  await deleteUnused(() => [...Object.values<string>(localStorage), ...namedInMemory()]);
  for (const id of storedIds()) {
    const [before, { sketch, savedAt }] = [storedText(id), read(id)];
    if (!sketch || sketch.files.size === 0) continue;
    for (const bytes of sketch.files.values()) await storeFile(bytes);
    if (storedText(id) === before) put(id, sketch, savedAt);
  }
}
