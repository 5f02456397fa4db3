// Reads the user's files and reports progress. A file that cannot be read gives a notice and changes nothing.

import { signal } from "@preact/signals";
import { toProblem } from "../rpc/problem";
import { MAX_MEGABYTES, TOO_LARGE } from "../sandbox/limits";
import { notify } from "../state/notice";
import type { IncomingFile } from "./incoming";

/** Describes what is being opened. `share` is the fraction read so far, and is absent while that is unknown. */
export const opening = signal<{ task: string; share?: number } | null>(null);

export async function readAll(wanted: IncomingFile[]): Promise<Map<string, Uint8Array>> {
  const blobs = await Promise.all(wanted.map(async ({ path, open }) => ({ path, blob: await open() })));
  const total = blobs.reduce((sum, { blob }) => sum + blob.size, 0);
  if (total > MAX_MEGABYTES * 2 ** 20) throw new Error(TOO_LARGE);
  const contents = new Map<string, Uint8Array>();
  let done = 0;
  for (const { path, blob } of blobs) {
    const bytes = new Uint8Array(blob.size);
    const reader = blob.stream().getReader();
    for (let at = 0, chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      bytes.set(chunk.value, at);
      at += chunk.value.length;
      opening.value = { task: `Reading ${path}`, share: (done + at) / total };
    }
    done += blob.size;
    contents.set(path, bytes);
  }
  return contents;
}

export async function withOpeningStatus(name: string, work: () => Promise<void>): Promise<void> {
  notify(null);
  opening.value = { task: `Opening ${name}` };
  try {
    await work();
  } catch (error) {
    const { message } = toProblem(error);
    const cause = message.startsWith(`${name}: `) ? message.slice(name.length + 2) : message;
    // The cause gets a capital letter, unless its first word is a path.
    notify(`Cannot open ${name}. ${cause.replace(/^[a-z](?=[a-z]*\s)/, (c) => c.toUpperCase())}`, "problem");
  } finally {
    opening.value = null;
  }
}
