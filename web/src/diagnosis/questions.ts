// Asks the sandbox the user's questions about a graph, and keeps the last answer.

import { toProblem } from "../rpc/problem";
import { nodeOf } from "../sandbox/names";
import type { Derivative, Explanation, FeedRequest } from "../sandbox/running";
import { currentSignal, outcome } from "../state/current";
import { ensureBuilt, nodesByName, requireWorkingScript } from "../state/graph";
import { highlightPath } from "../state/highlight";
import { frontPane } from "../state/panes";
import { ask } from "../state/sandbox";
import { readFeeds } from "../state/values";

export const answer = currentSignal(() => outcome.value.answer);

export function dismiss(): void {
  highlightPath([]);
  answer.value = null;
}

async function askQuestion(question: string, find: (fed: FeedRequest) => Promise<Explanation>): Promise<void> {
  await ensureBuilt();
  const asked = outcome.peek();
  try {
    requireWorkingScript();
    asked.answer.value = { question, explanation: await find({ feeds: await readFeeds() }) };
  } catch (error) {
    asked.answer.value = { question, problem: toProblem(error) };
  }
  if (asked !== outcome.peek()) return;
  highlightPath(asked.answer.peek()?.explanation?.path ?? []);
  frontPane.value = "View";
}

/** A node inside a loop or branch cannot be fetched, so the question is asked of the whole loop or branch. */
export function explainNonFinite(question: string, wanted: string): Promise<void> {
  const output = nodesByName.value.get(nodeOf(wanted))?.hiddenBy ?? wanted;
  return askQuestion(question, (fed) => ask("explainNonFinite", { output, ...fed }));
}

export const explainNoGradient = (derivative: Derivative) =>
  askQuestion("Why no gradient?", (fed) => ask("explainNoGradient", { ...derivative, ...fed }));

export const checkGradients = (derivative: Derivative) =>
  askQuestion("Gradient check", (fed) => ask("checkGradients", { ...derivative, ...fed }));
