// Writes the script lines that set up a diagnosis, and runs the diagnosis.

import { batch, computed } from "@preact/signals";
import type { LossKind } from "gradscope";
import { toProblem } from "../rpc/problem";
import { chosenCall, diagnosis } from "../state/backprop";
import { Outcome } from "../state/current";
import {
  editScript,
  ensureBuilt,
  graph,
  nodesByName,
  outputInfo,
  replaceLine,
  requireWorkingScript,
  withLine,
} from "../state/graph";
import { nodeToShow } from "../state/highlight";
import { outputNamed, scriptName } from "../state/names";
import { showPanel, showView, view } from "../state/panes";
import { ask } from "../state/sandbox";
import { script } from "../state/sketch";
import { emptyFeeds, outcomeSlot, readFeeds, runInto } from "../state/values";

export interface LossRequest {
  output: string;
  /** An empty kind lets the module choose a loss that suits the output. */
  kind: LossKind | "";
  labels: "random" | "classes" | "targets";
  index: number;
}

export const takesLabels = (kind: string): boolean => kind !== "mean" && kind !== "element";

/** Writes the labels as a placeholder, so that the user can type or drop them like any other feed. */
function labelsCode({ output, labels }: LossRequest): string {
  const shape = outputInfo(output)?.shape ?? null;
  const classes = shape?.length === 2 ? ", [null]" : "";
  const targets = shape ? `, ${JSON.stringify(shape).replaceAll(",", ", ")}` : "";
  return `s.withOpName("labels").placeholder(${labels === "classes" ? `"int32"${classes}` : `"float32"${targets}`})`;
}

function toLine(request: LossRequest): string {
  const { output, kind, labels, index } = request;
  const options = [
    ...(kind ? [`kind: "${kind}"`] : []),
    ...(kind === "element" ? [`index: ${index}`] : []),
    ...(takesLabels(kind) && labels !== "random" ? [`labels: ${labelsCode(request)}`] : []),
  ];
  return `diagnose(${JSON.stringify(scriptName(output))}${options.length > 0 ? `, { ${options.join(", ")} }` : ""});`;
}

/** Parses a `diagnose` line. Returns null for a line that the form would not have written, and must not replace. */
function fromLine(line: string): LossRequest | null {
  const request: LossRequest = {
    output: outputNamed(/^diagnose\("([^"]*)"/.exec(line)?.[1] ?? ""),
    kind: (/kind: "([\w-]+)"/.exec(line)?.[1] ?? "") as LossKind | "",
    labels: line.includes('placeholder("int32"') ? "classes" : line.includes("labels:") ? "targets" : "random",
    index: Number(/index: (\d+)/.exec(line)?.[1] ?? 0),
  };
  return toLine(request) === line ? request : null;
}

/** The loss form shows this request. It is null if the script sets the loss in its own way, or has no output. */
export const lossRequest = computed<LossRequest | null>(() => {
  const { loss, training, defaultOutput } = graph.value;
  if (loss) return script.value.split("\n").map(fromLine).find(Boolean) ?? null;
  return training || !defaultOutput ? null : { output: defaultOutput, kind: "", labels: "random", index: 0 };
});

export const setLoss = (request: LossRequest): Promise<void> =>
  editScript((text) => replaceLine(text, (line) => fromLine(line) !== null, toLine(request)));

const randomLine = () =>
  `feedRandom({ ${emptyFeeds.value.some(({ shape }) => shape?.[0] === null) ? "batchSize: 8, " : ""}seed: 0 });`;

export const setRandomFeeds = (isOn: boolean): Promise<void> =>
  editScript((text) => replaceLine(text, (line) => /^feedRandom\(.*\);?$/.test(line), isOn ? randomLine() : ""));

/** Writes the lines that the script lacks: the loss that the form shows, and a random batch if inputs have no value. */
function completeScript(): Promise<void> {
  const { loss, training, hasRandomFeeds } = graph.value;
  const request = lossRequest.value;
  if (!loss && !training && !request) throw new Error("The graph has no float result that a loss could be made of.");
  const lacksInputs = emptyFeeds.value.some(({ name }) => !loss || name !== "labels:0");
  const lines = [
    ...(lacksInputs && !hasRandomFeeds ? [randomLine()] : []),
    ...(!loss && request ? [toLine(request)] : []),
  ];
  return editScript((text) => lines.reduce(withLine, text));
}

/** Diagnoses and then runs the graph. A diagnosis restores the session, so both use the same random numbers. */
export async function diagnoseInto(next: Outcome): Promise<void> {
  const slot = outcomeSlot();
  next.diagnosis.value = await ask("diagnose", { feeds: await readFeeds() });
  await runInto(next, slot);
}

/** The Layers view suits a model with layers, unless the node at fault is in no layer and so has no row. */
function isBestSeenInLayers(): boolean {
  const culprit = nodesByName.value.get(diagnosis.value?.findings[0]?.path[0] ?? "");
  return graph.value.layers.length > 0 && culprit?.layer !== null;
}

export async function diagnose(): Promise<void> {
  await ensureBuilt();
  let slot = outcomeSlot();
  try {
    requireWorkingScript();
    await completeScript();
    slot = outcomeSlot();
    await diagnoseInto(new Outcome());
    if (slot !== outcomeSlot()) return;
    batch(() => {
      chosenCall.value = null;
      showView(view.value !== "Graph" ? view.value : isBestSeenInLayers() ? "Layers" : "Backprop");
      nodeToShow.value = diagnosis.value?.findings[0]?.path[0] ?? null;
    });
  } catch (error) {
    slot.peek().diagnosisProblem.value = toProblem(error);
    if (slot === outcomeSlot()) showPanel("Diagnose");
  }
}
