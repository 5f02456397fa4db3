// Runs the graph, and exposes the values of the last run.

import { computed, type Signal } from "@preact/signals";
import { pictureFeed } from "../pictures/feed";
import { toProblem } from "../rpc/problem";
import { indexOf, nodeOf } from "../sandbox/names";
import type { FeedInfo } from "../sandbox/protocol";
import type { FeedRequest, Preview } from "../sandbox/running";
import { current, type FeedFile, Outcome, outcome } from "./current";
import { ensureBuilt, graph, nodesByName, requireWorkingScript } from "./graph";
import { isHiddenAsUnused, modelFeeds, signature } from "./model";
import { notify } from "./notice";
import { ask } from "./sandbox";
import { feedFiles, typedFeeds } from "./sketch";

export const nodeRuns = computed(() => outcome.value.nodeRuns.value.filter(({ node }) => !isHiddenAsUnused(node)));
export const runProblem = computed(() => outcome.value.problem.value);

export const runsByNode = computed(() => new Map(nodeRuns.value.map((nodeRun) => [nodeRun.node, nodeRun])));

export const failures = computed(() =>
  nodeRuns.value.flatMap(({ node, problem }) => (problem ? [{ ...problem, node }] : [])),
);

export const outputValue = (output: string): Preview | null =>
  runsByNode.value.get(nodeOf(output))?.outputs[indexOf(output)] ?? null;

/** Returns the signal that receives outcomes computed from the current graph and feeds. */
export const outcomeSlot = (): Signal<Outcome> => current.peek().outcome.peek();

export const contentsOf = async (feed: FeedInfo, file: FeedFile): Promise<FeedRequest["feeds"][number][1]> =>
  (await pictureFeed(feed, file)) ?? file.bytes;

export async function readFeeds(): Promise<FeedRequest["feeds"]> {
  const all = modelFeeds.value.map(async (feed): Promise<FeedRequest["feeds"]> => {
    const file = feedFiles.value.get(feed.name);
    const text = typedFeeds.value.get(feed.name) ?? "";
    if (file) return [[feed.name, await contentsOf(feed, file)]];
    return text.trim() ? [[feed.name, text]] : [];
  });
  return (await Promise.all(all)).flat();
}

/** Lists the feeds that have no value from the user or the script. */
export const emptyFeeds = computed(() =>
  modelFeeds.value.filter(
    ({ name, scripted }) => scripted === null && !feedFiles.value.has(name) && !typedFeeds.value.get(name)?.trim(),
  ),
);

/**
 * Lists the nodes to compute even if they write a variable, as a Keras layer does to its random seed. They are the
 * signature's outputs, the gradients and the loss.
 */
function wantedOfModel(): string[] {
  if (!signature.value) return [];
  const { gradientCalls, loss } = graph.value;
  const gradients = gradientCalls.flatMap(({ results }) => results);
  const outputs = [...signature.value.outputs.map(([, name]) => name), ...gradients, ...(loss ? [loss.loss] : [])];
  return outputs.map(nodeOf).filter((name) => nodesByName.value.get(name)?.hiddenBy === null);
}

/** Reports the lines that were skipped in typed feeds. A file's skipped lines are reported when it is opened. */
async function reportSkippedLines(all: FeedRequest["feeds"]): Promise<void> {
  const feeds = all.filter(([, contents]) => typeof contents === "string" && contents.includes("\n"));
  const notes = feeds.length > 0 ? await ask("checkFeeds", { feeds }) : [];
  if (notes.length > 0) notify(notes.join(" "));
}

/** Runs the graph, stores the values in `next`, and then shows `next` through `slot`. */
export async function runInto(next: Outcome, slot: Signal<Outcome>, targets: string[] = []): Promise<void> {
  try {
    requireWorkingScript();
    const feeds = await readFeeds();
    next.nodeRuns.value = await ask("run", { feeds, targets, wanted: wantedOfModel() });
    await reportSkippedLines(feeds);
  } catch (error) {
    next.problem.value = toProblem(error);
  }
  slot.value = next;
}

export async function run(targets: string[] = []): Promise<void> {
  await ensureBuilt();
  await runInto(new Outcome(), outcomeSlot(), targets);
}

/** Shows the values of one trip on every node of the loop around an output. */
export async function pickTrip(output: string, trip: number): Promise<void> {
  const { nodeRuns: shown, problem } = outcome.peek();
  try {
    const { replaced, runs } = await ask("pickTrip", { output, trip });
    const gone = new Set(replaced);
    const place = shown.value.findIndex(({ node }) => gone.has(node));
    shown.value = shown.value
      .filter(({ node }) => !gone.has(node))
      .toSpliced(place < 0 ? shown.value.length : place, 0, ...runs);
  } catch (error) {
    shown.value = [];
    problem.value = toProblem(error);
  }
}
