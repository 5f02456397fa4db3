// Measures, on request, where a run's time goes and what the execution plan did with each node.

import { computed } from "@preact/signals";
import { toProblem } from "../rpc/problem";
import type { NodeTime } from "../sandbox/running";
import { currentSignal, outcome } from "./current";
import { groupsOf } from "./drawing";
import { graph, nodesByName, outputInfo } from "./graph";
import { results } from "./results";
import { ask } from "./sandbox";
import { failures, outputValue, readFeeds, run, runProblem } from "./values";

export const profile = currentSignal(() => outcome.value.profile);
export const profileProblem = currentSignal(() => outcome.value.profileProblem);

export const profileByNode = computed(() => new Map(profile.value.map((entry) => [entry.node, entry])));
export const totalTime = computed(() => profile.value.reduce((sum, { milliseconds }) => sum + milliseconds, 0));

/** Maps each group's id to the total time of its nodes, in milliseconds. */
export const groupTimes = computed(() => {
  const times = new Map<string, number>();
  for (const { node, milliseconds } of profile.value) {
    for (const group of groupsOf(node)) times.set(group, (times.get(group) ?? 0) + milliseconds);
  }
  return times;
});

export function forgetProfile(): void {
  profile.value = [];
  profileProblem.value = null;
}

/** Constants and body parameters do no work, so the profile omits them. */
function computes({ node }: NodeTime): boolean {
  const info = nodesByName.value.get(node);
  return info?.kind !== "constant" && !info?.argument;
}

/** Profiles the graph. It runs the graph first, to learn which results can be computed. */
export async function measure(): Promise<void> {
  await run();
  const measured = outcome.peek();
  const fetches = results.value
    .map(({ output }) => output)
    .filter((output) => outputValue(output) && outputInfo(output)?.dtype !== "resource");
  try {
    if (runProblem.value || (fetches.length === 0 && !graph.value.training)) {
      throw new Error(`There is no result to time. ${(runProblem.value ?? failures.value[0])?.message ?? ""}`);
    }
    const entries = await ask("profile", { fetches, feeds: await readFeeds() });
    measured.profile.value = entries.filter(computes);
  } catch (error) {
    measured.profileProblem.value = toProblem(error);
  }
}
