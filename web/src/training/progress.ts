// Plays, pauses and resets the training that the script set up.

import { computed } from "@preact/signals";
import { diagnoseInto } from "../diagnosis/request";
import { toProblem } from "../rpc/problem";
import type { StepMetrics } from "../sandbox/running";
import { current, Outcome, TrainingState } from "../state/current";
import { ensureBuilt, requireWorkingScript } from "../state/graph";
import { view } from "../state/panes";
import { ask } from "../state/sandbox";
import { outcomeSlot, readFeeds, run } from "../state/values";

const MAX_RECORDED_STEPS = 1000;
/** Training starts at one step per frame so that it can be watched, and adds a step per frame after this many steps. */
const STEPS_PER_SPEEDUP = 40;
/** During training the diagnosis is refreshed this often, or less often if it would take over a quarter of the time. */
const DIAGNOSIS_EVERY_MS = 250;

export const trainingState = computed(() => current.value.build.value.trainingState.value);

let loop: Promise<void> = Promise.resolve();

function record({ metrics }: TrainingState, fresh: StepMetrics[]): void {
  const all = [...metrics.value, ...fresh];
  const spacing = (2 * (all.at(-1)?.step ?? 0)) / MAX_RECORDED_STEPS;
  const span = (entry?: StepMetrics) => entry && Math.floor(entry.step / spacing);
  const startsSpan = (entry: StepMetrics, i: number) => i === all.length - 1 || span(entry) !== span(all[i - 1]);
  metrics.value = all.length > MAX_RECORDED_STEPS ? all.filter(startsSpan) : all;
}

/** Diagnoses again, and returns the time at which the next diagnosis is due. */
async function refreshDiagnosis(): Promise<number> {
  const [start, slot, next] = [performance.now(), outcomeSlot(), new Outcome()];
  next.diagnosis.value = await ask("diagnose", { feeds: await readFeeds() });
  slot.value = next;
  return performance.now() + Math.max(DIAGNOSIS_EVERY_MS, 3 * (performance.now() - start));
}

async function keepTraining(own: TrainingState): Promise<void> {
  const { playing, metrics, problem } = own;
  const source = current.peek().source.peek();
  const isShown = () => own === trainingState.peek() && source === current.peek().source.peek();
  try {
    for (let diagnosisDue = 0; playing.value && isShown(); await new Promise(requestAnimationFrame)) {
      const steps = 1 + Math.floor((metrics.value.at(-1)?.step ?? 0) / STEPS_PER_SPEEDUP);
      const feeds = await readFeeds();
      if (!isShown()) break;
      const { metrics: fresh, pauseReason } = await ask("train", { feeds, steps });
      record(own, fresh);
      if (pauseReason) {
        playing.value = false;
        problem.value = { message: pauseReason };
      } else if (view.value !== "Graph" && performance.now() >= diagnosisDue && isShown()) {
        diagnosisDue = await refreshDiagnosis();
      }
    }
    if (isShown()) await (view.value === "Graph" ? run() : diagnoseInto(new Outcome()));
  } catch (error) {
    if (isShown()) problem.value = toProblem(error);
  }
  playing.value = false;
}

export async function play(): Promise<void> {
  await Promise.all([ensureBuilt(), loop]);
  const own = trainingState.peek();
  if (own.playing.value) return;
  try {
    requireWorkingScript();
    outcomeSlot().value = new Outcome();
    own.problem.value = null;
    own.playing.value = true;
    loop = keepTraining(own);
  } catch (error) {
    own.problem.value = toProblem(error);
  }
}

export function pause(): void {
  trainingState.peek().playing.value = false;
}

export async function reset(): Promise<void> {
  const fresh = new TrainingState();
  current.peek().build.peek().trainingState.value = fresh;
  await loop;
  outcomeSlot().value = new Outcome();
  await ask("resetTraining", null).catch((error) => (fresh.problem.value = toProblem(error)));
}
