// What the user has made. Everything else on the page is derived from it.

import { batch, computed, signal } from "@preact/signals";
import type { Source } from "../sandbox/protocol";

export const script = signal("");

/** Files stay after the script stops loading them, so that Undo in the editor brings their graph back. */
export const files = signal<Source["files"]>(new Map());

/** The text of the feed fields that the user has typed in, by output name. */
export const typedFeeds = signal<ReadonlyMap<string, string>>(new Map());

export const source = computed<Source>(() => ({ script: script.value, files: files.value }));

/** Counts the sketches opened. State that belongs to one sketch, such as the selection, resets when it changes. */
export const sketchNumber = signal(0);

export function openSketch(next: Source): void {
  batch(() => {
    script.value = next.script;
    files.value = new Map([...files.value, ...next.files]);
    typedFeeds.value = new Map();
    sketchNumber.value++;
  });
}

export function typeFeed(output: string, text: string): void {
  typedFeeds.value = new Map(typedFeeds.value).set(output, text);
}
