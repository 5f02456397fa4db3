// Exposes what the user has made: the script, the files and the feeds. Everything else is derived from these.

import { computed } from "@preact/signals";
import { current, currentSignal, type FeedFile } from "./current";

export const script = currentSignal((state) => state.script);
export const files = currentSignal((state) => state.files);
export const typedFeeds = currentSignal((state) => state.typedFeeds);
export const feedFiles = currentSignal((state) => state.feedFiles);

export const sketch = computed(() => current.value.sketch.value);

/** Finds the path in a script's `load` call. */
export const loadedPath = (text: string): string | undefined => /^[^/\n]*\bload\((["'`])(.+?)\1/m.exec(text)?.[2];

export function typeFeed(output: string, text: string): void {
  typedFeeds.value = new Map(typedFeeds.value).set(output, text);
}

export function setFeedFile(output: string, file: FeedFile | null, state = current.peek()): void {
  const next = new Map(state.feedFiles.value);
  if (file) next.set(output, file);
  else next.delete(output);
  state.feedFiles.value = next;
}
