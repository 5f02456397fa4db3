// Saves the current sketch after every edit. The script and feeds are written at once to one localStorage entry, and
// the files follow in IndexedDB under their digests. Opening anything starts a new entry, so it never replaces earlier
// work, and an example or a link gets an entry only when it is edited. If another tab has changed the entry since this
// tab last saw it, the edit goes into a copy.

import { batch, signal } from "@preact/signals";
import { current, type Sketch, SketchState } from "../state/current";
import { notify } from "../state/notice";
import { sketch } from "../state/sketch";
import { hasUnstored, newId, put, putAgain, storedText, storeFiles, tryStorage, withFiles } from "./sketch-store";

const TAB_KEY = "gradscope.current";

const NO_ROOM_FOR_FILES =
  "The script is autosaved, but the browser would not keep its files. Use Save to keep them together.";
const NO_ROOM = "Autosave is off: this browser's storage is full or disabled. Use Save to keep your work.";

/** This is the id of the current sketch's entry. It is null for an example or a link until that is edited. */
export const currentId = signal<string | null>(null);

/** This is the URL fragment that names the current sketch, until the sketch is edited. */
export const address = signal("");

/** This counts the saves that are still storing files. */
export const savesUnderWay = signal(0);

let saved: Sketch | undefined;
/** This is the entry's text as this tab last saw it. If the stored text differs, another tab has written to it. */
let seen: string | null = null;
/** This warning was already shown for the current sketch, and is not repeated at each keystroke. */
let warned: string | undefined;

/** Returns the id of the entry that this tab had before it was reloaded. */
export const lastIdOfTab = (): string | null => tryStorage(() => sessionStorage.getItem(TAB_KEY));

function markSaved(id: string | null, fragment: string): void {
  saved = sketch.peek();
  seen = id === null ? null : storedText(id);
  currentId.value = id;
  address.value = fragment;
  if (id !== null) tryStorage(() => sessionStorage.setItem(TAB_KEY, id));
  if (location.hash !== fragment) history.replaceState(null, "", location.href.replace(/#.*|$/, fragment));
}

function warn(message: string): void {
  if (warned !== message) notify(message, "problem");
  warned = message;
}

export function save(): void {
  const own = currentId.peek();
  const hasConflict = own !== null && storedText(own) !== seen;
  const id = own === null || hasConflict ? newId() : own;
  const isWritten = put(id, sketch.peek());
  if (hasConflict) notify("Another tab changed this sketch, so your edits go into a copy. Both are under Sketches.");
  markSaved(id, "");
  if (isWritten) saveFiles(id);
  else warn(NO_ROOM);
}

function saveFiles(id: string): void {
  function rewrite() {
    putAgain(id);
    if (currentId.peek() === id) seen = storedText(id);
  }
  savesUnderWay.value = savesUnderWay.peek() + 1;
  storeFiles(sketch.peek(), rewrite)
    .catch(() => warn(NO_ROOM_FOR_FILES))
    .finally(() => savesUnderWay.value--);
}

/**
 * Makes a sketch the current one. Pass `id` for a stored sketch, `fragment` for a link or example, or neither if it is
 * new.
 */
export function show(next: Sketch, { id = null, fragment = "" }: { id?: string | null; fragment?: string } = {}): void {
  batch(() => {
    notify(null);
    warned = undefined;
    current.value = new SketchState(next);
    markSaved(id, fragment);
  });
}

export async function showStored(id: string, stored: Sketch): Promise<void> {
  const text = storedText(id);
  show(await withFiles(stored), { id });
  seen = text;
}

export function startAutosave(): void {
  sketch.subscribe((now) => now === saved || save());
  addEventListener("beforeunload", (event) => hasUnstored() && event.preventDefault());
}
