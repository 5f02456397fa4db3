// Puts each edit on the shelf. Opening anything starts a new entry, so nothing that is opened replaces earlier work.

import { batch, signal } from "@preact/signals";
import { notify } from "../state/notice";
import { openSketch, type Sketch, sketch } from "../state/sketch";
import { hasUnstored, type Kept, newId, put, storedText, tryStorage } from "./shelf";

const TAB_KEY = "gradscope.current";

const WARNINGS = {
  script: "The script is autosaved, but the browser has no room for its files. Use Save to keep them together.",
  nothing: "Autosave is off: this browser's storage is full or disabled. Use Save to keep your work.",
};

/** Null for an example or a link, until it is edited. */
export const currentId = signal<string | null>(null);

/** The fragment that names what is on show, for as long as it is not edited. */
export const address = signal("");

export const kept = signal<Kept>("all");

let saved: Sketch | undefined;
/** The entry as this tab last saw it. If it differs now, another tab has written to it. */
let seen: string | null = null;

/** The entry that this tab had before it was reloaded. */
export const tabsOwnId = (): string | null => tryStorage(() => sessionStorage.getItem(TAB_KEY));

function settle(id: string | null, fragment: string): void {
  saved = sketch.peek();
  seen = id === null ? null : storedText(id);
  currentId.value = id;
  address.value = fragment;
  if (id !== null) tryStorage(() => sessionStorage.setItem(TAB_KEY, id));
  if (location.hash !== fragment) history.replaceState(null, "", location.href.replace(/#.*|$/, fragment));
}

export function save(): void {
  const own = currentId.peek();
  const clash = own !== null && storedText(own) !== seen;
  const id = own === null || clash ? newId() : own;
  const outcome = put(id, sketch.peek());
  if (clash) notify("Another tab changed this sketch, so your edits go into a copy. Both are under Sketches.");
  if (outcome !== "all" && outcome !== kept.peek()) notify(WARNINGS[outcome], "problem");
  kept.value = outcome;
  settle(id, "");
}

/** Shows a sketch that is an entry of the shelf, or that a fragment names, or that is new. */
export function show(next: Sketch, { id = null, fragment = "" }: { id?: string | null; fragment?: string } = {}): void {
  batch(() => {
    notify(null);
    kept.value = "all";
    openSketch(next);
    settle(id, fragment);
  });
}

export function startAutosave(): void {
  sketch.subscribe((now) => now === saved || save());
  addEventListener("beforeunload", (event) => hasUnstored() && event.preventDefault());
}
