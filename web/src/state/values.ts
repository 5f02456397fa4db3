// What the last run computed.

import { batch, computed, signal } from "@preact/signals";
import { type Problem, ProblemError, toProblem } from "../rpc/problem";
import { parseFeed } from "../run/parse-feed";
import { indexOf, nodeOf, shortName } from "../sandbox/names";
import type { Fed, NodeRun, Preview } from "../sandbox/running";
import { caughtUp, graph, scriptProblem } from "./graph";
import { ask } from "./sandbox";
import { typedFeeds } from "./sketch";

/** In the order that the nodes ran. A node that needs a failed one is left out. */
export const steps = signal<readonly NodeRun[]>([]);

/** Why the last run did not take place at all. */
export const runProblem = signal<Problem | null>(null);

export const stepsByNode = computed(() => new Map(steps.value.map((step) => [step.node, step])));

export const failures = computed(() =>
  steps.value.flatMap(({ node, problem }) => (problem ? [{ ...problem, node }] : [])),
);

export const outputValue = (output: string): Preview | null =>
  stepsByNode.value.get(nodeOf(output))?.outputs[indexOf(output)] ?? null;

function show(nextSteps: readonly NodeRun[], problem: Problem | null = null): void {
  batch(() => {
    steps.value = nextSteps;
    runProblem.value = problem;
  });
}

export const forgetValues = (): void => show([]);

// Values never outlive the graph and the feeds that gave them.
graph.subscribe(forgetValues);
typedFeeds.subscribe(forgetValues);

export function readFeeds(): Fed["feeds"] {
  return graph.value.feeds.flatMap((feed): Fed["feeds"] => {
    const text = typedFeeds.value.get(feed.name);
    try {
      return text?.trim() ? [[feed.name, parseFeed(text, feed)]] : [];
    } catch (error) {
      const message = `Cannot read the feed for ${shortName(feed.name)}. ${toProblem(error).message}`;
      throw new ProblemError({ message, node: nodeOf(feed.name) });
    }
  });
}

export async function run(targets: string[] = []): Promise<void> {
  await caughtUp();
  if (scriptProblem.value) return show([], { message: "Fix the script's error, then run again." });
  try {
    show(await ask("run", { feeds: readFeeds(), targets }));
  } catch (error) {
    show([], toProblem(error));
  }
}
