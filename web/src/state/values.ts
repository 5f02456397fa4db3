// What the last run computed.

import { batch, computed, signal } from "@preact/signals";
import JSON5 from "json5";
import { type Problem, ProblemError, toProblem } from "../rpc/problem";
import { indexOf, nodeOf, shortName } from "../sandbox/names";
import type { Literal, NodeRun, Preview, RunRequest } from "../sandbox/protocol";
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

// Values never outlive the graph and the feeds that gave them.
graph.subscribe(() => show([]));
typedFeeds.subscribe(() => show([]));

function parseFeed(output: string, text: string): Literal {
  try {
    return JSON5.parse(text);
  } catch {
    throw new ProblemError({
      message: `Cannot read the feed for ${shortName(output)}. Write a value such as 3, true, "text" or [[1, 2], [3, 4]].`,
      node: nodeOf(output),
    });
  }
}

function readFeeds(): RunRequest["feeds"] {
  return graph.value.feeds.flatMap(({ name }): RunRequest["feeds"] => {
    const text = typedFeeds.value.get(name)?.trim();
    return text ? [[name, parseFeed(name, text)]] : [];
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
