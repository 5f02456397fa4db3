// Decides what the page shows first, and again when its address changes.

import { EXAMPLE_PREFIX, examples, FIRST_EXAMPLE, openExample } from "../files/examples";
import { servedFiles } from "../files/incoming";
import { openServed } from "../files/open";
import { toProblem } from "../rpc/problem";
import { notify } from "../state/notice";
import { lastIdOfTab, show, showStored, startAutosave } from "./autosave";
import { EMBED_SUFFIX, LINK_PREFIX, readLink } from "./link";
import { entries, tidyStorage } from "./sketch-store";

async function restore(): Promise<void> {
  const all = entries();
  const wanted = all.find(({ id }) => id === lastIdOfTab()) ?? all[0];
  const readable = wanted?.sketch ? wanted : all.find(({ sketch }) => sketch);
  if (readable?.sketch) await showStored(readable.id, readable.sketch);
  else show(FIRST_EXAMPLE);
  if (wanted && !wanted.sketch)
    notify(`Cannot restore your last sketch. ${wanted.why} It is kept under Sketches.`, "problem");
}

/** An embedded page neither reads nor writes the user's sketches. */
export const isEmbedded = location.hash.endsWith(EMBED_SUFFIX);

function follow(fragment: string): void {
  try {
    if (fragment.startsWith(LINK_PREFIX)) {
      show(readLink(fragment), { fragment });
      if (!isEmbedded && entries().length > 0) notify("This sketch came from a link. Your own are under Sketches.");
    } else if (fragment.startsWith(EXAMPLE_PREFIX)) {
      const id = fragment.slice(EXAMPLE_PREFIX.length).replace(EMBED_SUFFIX, "");
      if (!examples.some((example) => example.id === id)) throw new Error("There is no example of that name.");
      openExample(id, fragment);
    }
  } catch (error) {
    notify(`Cannot open this link. ${toProblem(error).message}`, "problem");
  }
}

export async function openFirstSketch(): Promise<void> {
  const fragment = location.hash;
  if (isEmbedded) return follow(fragment);
  // A failure to tidy storage is ignored here. If storage is broken, the next save tells the user.
  await tidyStorage().catch(() => {});
  await restore();
  follow(fragment);
  startAutosave();
  const served = servedFiles();
  if (served.length > 0 && !fragment) void openServed(served);
  addEventListener("hashchange", () => follow(location.hash));
}
