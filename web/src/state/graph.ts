// Rebuilds the graph as the script changes, and keeps the last graph that built.

import { computed } from "@preact/signals";
import { Stopped } from "../rpc/channel";
import { type Problem, ProblemError, toProblem } from "../rpc/problem";
import { indexOf, nodeOf } from "../sandbox/names";
import type { OutputInfo, Source } from "../sandbox/protocol";
import { current, currentSignal, type SketchState } from "./current";
import { build } from "./sandbox";

const TYPING_PAUSE_MS = 250;
const STOPPED: Problem = { message: "The script was stopped. Edit it to try again." };

export const graph = computed(() => current.value.build.value.graph);

export const scriptProblem = currentSignal((state) => state.scriptProblem);

export const nodesByName = computed(() => new Map(graph.value.nodes.map((node) => [node.name, node])));

export const outputInfo = (name: string): OutputInfo | undefined =>
  nodesByName.value.get(nodeOf(name))?.outputs[indexOf(name)];

let latest: { source: Source; done: Promise<void> } | undefined;

async function rebuild(state: SketchState, wanted: Source): Promise<void> {
  try {
    await build(state, wanted);
  } catch (error) {
    if (wanted === state.source.peek())
      state.scriptProblem.value = error instanceof Stopped ? STOPPED : toProblem(error);
  }
}

/** Resolves once `graph` or `scriptProblem` reflects the script as it stands. */
export function ensureBuilt(): Promise<void> {
  const state = current.peek();
  const wanted = state.source.peek();
  if (latest?.source !== wanted) latest = { source: wanted, done: rebuild(state, wanted) };
  return latest.done;
}

/** Throws if the script has an error. The graph shown is then an older one, which must not be run or exported. */
export function requireWorkingScript(): void {
  if (scriptProblem.peek()) throw new Error("Fix the script's error first.");
}

/** Rebuilds after a pause in typing, and at once when a sketch is opened. */
export function followScript(): void {
  let timer: ReturnType<typeof setTimeout>;
  computed(() => current.value.source.value).subscribe(() => {
    clearTimeout(timer);
    timer = setTimeout(ensureBuilt, TYPING_PAUSE_MS);
  });
  current.subscribe(() => void ensureBuilt());
}

export const withLine = (script: string, line: string): string => `${script.trimEnd()}\n${line}\n`.trimStart();

let lastEdit: Promise<unknown> = Promise.resolve();

/** Applies an edit if the edited script builds, and otherwise throws and changes nothing. Edits run one at a time. */
export function editScript(edit: (script: string) => string): Promise<void> {
  const state = current.peek();
  const done = lastEdit.then(() => applyEdit(state, edit));
  lastEdit = done.catch(() => {});
  return done;
}

async function applyEdit(state: SketchState, edit: (script: string) => string): Promise<void> {
  await ensureBuilt();
  const before = state.script.peek();
  const script = edit(before);
  if (script === before || state !== current.peek()) return;
  const adopt = () => {
    // The edit is reapplied to keep what was typed during the build. If anything was, the script is built again.
    state.script.value = edit(state.script.peek());
    latest = state.script.peek() === script ? { source: state.source.peek(), done: Promise.resolve() } : undefined;
  };
  await build(state, { ...state.source.peek(), script }, adopt).catch((error) => {
    // The refused line is not in the script, so its number would mislead.
    throw new ProblemError({ ...toProblem(error), line: undefined });
  });
  await ensureBuilt();
}

/**
 * Replaces the first line that `isOld` accepts, or appends `line` if there is none. An empty `line` removes the old
 * one.
 */
export function replaceLine(script: string, isOld: (line: string) => boolean, line: string): string {
  const lines = script.split("\n");
  const index = lines.findIndex(isOld);
  if (index < 0) return line ? withLine(script, line) : script;
  return lines.toSpliced(index, 1, ...(line ? [line] : [])).join("\n");
}
