// What the user has made. Everything else on the page is derived from it.

import { batch, computed, signal } from "@preact/signals";
import type { Source } from "../sandbox/protocol";

export interface Sketch extends Source {
  feeds: ReadonlyMap<string, string>;
}

export interface FeedFile {
  name: string;
  bytes: Uint8Array;
}

/** How a feed's file is named among a sketch's files: "feed:x:0/batch.npy". */
const FEED_FILE = /^feed:(.+:\d+)\/([^/]+)$/;

export const sketchOf = (script: string, files: Source["files"] = new Map()): Sketch => ({
  script,
  files,
  feeds: new Map(),
});

export const script = signal("");

export const files = signal<Source["files"]>(new Map());

/** The text of the feed fields that the user has typed in, by output name. */
export const typedFeeds = signal<ReadonlyMap<string, string>>(new Map());

/** The files that feeds come from, by output name. */
export const feedFiles = signal<ReadonlyMap<string, FeedFile>>(new Map());

export const source = computed<Source>(() => ({ script: script.value, files: files.value }));

export const sketch = computed<Sketch>(() => {
  const fed = Array.from(feedFiles.value, ([output, { name, bytes }]) => [`feed:${output}/${name}`, bytes] as const);
  return { script: script.value, files: new Map([...files.value, ...fed]), feeds: typedFeeds.value };
});

/** Counts the sketches opened. State that belongs to one sketch, such as the selection, resets when it changes. */
export const sketchNumber = signal(0);

export function openSketch(next: Sketch): void {
  batch(() => {
    script.value = next.script;
    files.value = new Map([...next.files].filter(([path]) => !FEED_FILE.test(path)));
    feedFiles.value = new Map(
      [...next.files].flatMap(([path, bytes]) => {
        const [, output, name = ""] = FEED_FILE.exec(path) ?? [];
        return output ? [[output, { name, bytes }] as const] : [];
      }),
    );
    typedFeeds.value = next.feeds;
    sketchNumber.value++;
  });
}

export function typeFeed(output: string, text: string): void {
  typedFeeds.value = new Map(typedFeeds.value).set(output, text);
}

export function setFeedFile(output: string, file: FeedFile | null): void {
  const next = new Map(feedFiles.value);
  if (file) next.set(output, file);
  else next.delete(output);
  feedFiles.value = next;
}
