// What the user has made. Everything else on the page is derived from it.

import { batch, computed, signal } from "@preact/signals";
import type { Source } from "../sandbox/protocol";

export interface Sketch extends Source {
  feeds: ReadonlyMap<string, string>;
}

export const sketchOf = (script: string, files: Source["files"] = new Map()): Sketch => ({
  script,
  files,
  feeds: new Map(),
});

export const script = signal("");

export const files = signal<Source["files"]>(new Map());

/** The text of the feed fields that the user has typed in, by output name. */
export const typedFeeds = signal<ReadonlyMap<string, string>>(new Map());

export const source = computed<Source>(() => ({ script: script.value, files: files.value }));

export const sketch = computed<Sketch>(() => ({ ...source.value, feeds: typedFeeds.value }));

/** Counts the sketches opened. State that belongs to one sketch, such as the selection, resets when it changes. */
export const sketchNumber = signal(0);

export function openSketch(next: Sketch): void {
  batch(() => {
    script.value = next.script;
    files.value = new Map(next.files);
    typedFeeds.value = next.feeds;
    sketchNumber.value++;
  });
}

export function typeFeed(output: string, text: string): void {
  typedFeeds.value = new Map(typedFeeds.value).set(output, text);
}
