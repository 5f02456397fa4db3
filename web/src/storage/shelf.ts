// The user's sketches, one key of localStorage each. What the browser will not keep stays in this tab's memory.

import { toProblem } from "../rpc/problem";
import type { Sketch } from "../state/sketch";
import { fileBytes, readSketch, writeSketch } from "./format";

const PREFIX = "gradscope.sketch.";
const MOST_FILE_BYTES = 2 ** 20;

export type Entry = { id: string; savedAt: number } & ({ sketch: Sketch } | { sketch: null; why: string });

/** How much of a sketch will outlive the tab. */
export type Kept = "all" | "script" | "nothing";

const inMemory = new Map<string, Entry>();
const unstored = new Set<string>();

/** Whether closing the tab would lose a script. */
export const hasUnstored = (): boolean => unstored.size > 0;

/** Browsers throw on any use of storage that is switched off, and on a write to one that is full. */
export function tryStorage<T>(use: () => T): T | null {
  try {
    return use();
  } catch {
    return null;
  }
}

export const newId = (): string => crypto.getRandomValues(new Uint32Array(2)).join("-");

export const storedText = (id: string): string | null => tryStorage(() => localStorage.getItem(PREFIX + id));

function read(id: string): Entry {
  try {
    const sketch = readSketch(storedText(id) ?? "");
    return { id, savedAt: sketch.savedAt, sketch };
  } catch (error) {
    return { id, savedAt: 0, sketch: null, why: toProblem(error).message };
  }
}

/** The latest first. An entry that cannot be read is listed too, and is never written over. */
export function entries(): Entry[] {
  const keys = tryStorage(() => Object.keys(localStorage)) ?? [];
  const stored = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  return [...new Set([...stored, ...inMemory.keys()])]
    .map((id) => inMemory.get(id) ?? read(id))
    .sort((a, b) => b.savedAt - a.savedAt);
}

export function put(id: string, sketch: Sketch): Kept {
  const savedAt = Date.now();
  const store = (part: Sketch) =>
    tryStorage(() => {
      localStorage.setItem(PREFIX + id, writeSketch(part, { savedAt }));
      return true;
    });
  inMemory.delete(id);
  unstored.delete(id);
  if (fileBytes(sketch) <= MOST_FILE_BYTES && store(sketch)) return "all";
  inMemory.set(id, { id, savedAt, sketch });
  if (store({ ...sketch, files: new Map() })) return "script";
  unstored.add(id);
  return "nothing";
}

export function remove(id: string): void {
  inMemory.delete(id);
  unstored.delete(id);
  tryStorage(() => localStorage.removeItem(PREFIX + id));
}
