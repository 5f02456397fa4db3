// Works out whether the user's files are a sketch, a script, a feed's value or a model, and opens them.

import { isPicture } from "../pictures/feed";
import type { FeedInfo } from "../sandbox/protocol";
import { current, sketchOf } from "../state/current";
import { ensureBuilt } from "../state/graph";
import { modelFeeds } from "../state/model";
import { labelOf } from "../state/names";
import { notify } from "../state/notice";
import { ask } from "../state/sandbox";
import { setFeedFile } from "../state/sketch";
import { contentsOf } from "../state/values";
import { save, show } from "../storage/autosave";
import { readSketch, unixLines } from "../storage/format";
import { withFiles } from "../storage/sketch-store";
import type { IncomingFile } from "./incoming";
import { openModel, openServedModel } from "./open-model";
import { readAll, withOpeningStatus } from "./reading";

const MAX_NAMED = 3;

async function openText({ path, open }: IncomingFile): Promise<void> {
  const [bytes] = (await readAll([{ path, open }])).values();
  const text = new TextDecoder().decode(bytes);
  show(/\.json$/i.test(path) ? await withFiles(readSketch(text)) : sketchOf(unixLines(text)));
  save();
  await ensureBuilt();
}

/** Replaces a feed's value with a file, but only if the file can be read and fits the feed. */
async function feedFrom(feed: FeedInfo | undefined, incoming: IncomingFile): Promise<void> {
  if (!feed) throw new Error("It holds a value. Drop it on the field of the feed that it is for.");
  const state = current.peek();
  const [bytes = new Uint8Array()] = (await readAll([incoming])).values();
  const file = { name: incoming.path.replace(/^.*\//, ""), bytes };
  const notes = await ask("checkFeeds", { feeds: [[feed.name, await contentsOf(feed, file)]] });
  setFeedFile(feed.name, file, state);
  if (notes.length > 0) notify(notes.join(" "));
}

export const openFeed = (output: string, file: IncomingFile): Promise<void> =>
  withOpeningStatus(file.path, () =>
    feedFrom(
      modelFeeds.value.find(({ name }) => name === output),
      file,
    ),
  );

/** Finds the feed that a file is for, if there is exactly one candidate. */
function soleFeed(name: string): FeedInfo | undefined {
  const feeds = modelFeeds.value.filter(({ shape }) => !isPicture({ name }) || shape === null || shape.length >= 3);
  return feeds.length === 1 ? feeds[0] : undefined;
}

const holdsValue = ({ path }: IncomingFile): boolean => /\.(np[yz]|csv|tsv|png|jpe?g)$/i.test(path);

/**
 * Opens a model with its data files. Each data file is fed to the input of the same name, and a single data file may
 * also go to a single input.
 */
async function openModelAndFeeds(incoming: IncomingFile[]): Promise<void> {
  const values = incoming.filter(holdsValue);
  if (
    (values.length < incoming.length || values.length === 0) &&
    !(await openModel(incoming.filter((file) => !holdsValue(file))))
  )
    return;
  const unused: string[] = [];
  for (const file of values) {
    const stem = file.path.replace(/^.*\/|\.\w+$/g, "").toLowerCase();
    const named = modelFeeds.value.find(({ name }) => labelOf(name).toLowerCase() === stem);
    await feedFrom(named ?? (values.length === 1 ? soleFeed(file.path) : undefined), file).catch(() =>
      unused.push(file.path),
    );
  }
  const others = unused.length > MAX_NAMED ? ` and ${unused.length - MAX_NAMED} more` : "";
  if (unused.length > 0)
    notify(`Not fed: ${unused.slice(0, MAX_NAMED).join(", ")}${others}. To feed a file, drop it on its input's field.`);
}

function nameOf(incoming: IncomingFile[]): string {
  const [path = "", ...others] = incoming.map(({ path }) => path);
  if (others.length === 0) return path || "the folder";
  const folder = /^.*?\//.exec(path)?.[0];
  return folder && others.every((other) => other.startsWith(folder)) ? folder.slice(0, -1) : "these files";
}

export const openFiles = (incoming: IncomingFile[]): Promise<void> =>
  withOpeningStatus(nameOf(incoming), () => {
    const only = incoming.length === 1 ? incoming[0] : undefined;
    if (only && /\.(json|m?js)$/i.test(only.path)) return openText(only);
    if (only && holdsValue(only)) return feedFrom(soleFeed(only.path), only);
    return openModelAndFeeds(incoming);
  });

export const openServed = (incoming: IncomingFile[]): Promise<void> =>
  withOpeningStatus(nameOf(incoming), () => openServedModel(incoming));
