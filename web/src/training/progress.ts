// Plays, pauses and resets the training that the script set up.

import { batch, signal } from "@preact/signals";
import { type Problem, toProblem } from "../rpc/problem";
import type { Reading } from "../sandbox/running";
import { caughtUp, graph } from "../state/graph";
import { ask } from "../state/sandbox";
import { forgetValues, readFeeds, run } from "../state/values";

const MOST_READINGS = 1000;
/** The pace starts at a step per frame, so that the first fall can be watched, and quickens by one every so many. */
const STEPS_PER_SPEEDUP = 40;

export const playing = signal(false);
export const readings = signal<readonly Reading[]>([]);
export const trainingProblem = signal<Problem | null>(null);

/** Counts fresh starts. An answer that was asked for before one is dropped. */
let epoch = 0;
let loop: Promise<void> = Promise.resolve();

function clear(): void {
  epoch++;
  batch(() => {
    playing.value = false;
    readings.value = [];
    trainingProblem.value = null;
  });
}

graph.subscribe(clear);

function record(fresh: Reading[]): void {
  // After Stop the sandbox counts from zero again.
  const all = [...readings.value.filter(({ step }) => step < (fresh[0]?.step ?? Infinity)), ...fresh];
  const spacing = (2 * (all.at(-1)?.step ?? 0)) / MOST_READINGS;
  const span = (reading?: Reading) => reading && Math.floor(reading.step / spacing);
  const startsSpan = (reading: Reading, i: number) => i === all.length - 1 || span(reading) !== span(all[i - 1]);
  readings.value = all.length > MOST_READINGS ? all.filter(startsSpan) : all;
}

async function keepTraining(): Promise<void> {
  const started = epoch;
  try {
    while (playing.value && epoch === started) {
      const steps = 1 + Math.floor((readings.value.at(-1)?.step ?? 0) / STEPS_PER_SPEEDUP);
      const progress = await ask("train", { feeds: readFeeds(), steps });
      if (epoch !== started) return;
      record(progress.readings);
      if (progress.diverged) {
        playing.value = false;
        trainingProblem.value = {
          message:
            "Paused: the loss or a gradient is not finite, or too large to measure. The values below are those of that step. If the loss grew, lower the learning rate.",
        };
      }
      await new Promise(requestAnimationFrame);
    }
    if (epoch === started) await run();
  } catch (error) {
    if (epoch !== started) return;
    playing.value = false;
    trainingProblem.value = toProblem(error);
  }
}

export async function play(): Promise<void> {
  await Promise.all([caughtUp(), loop]);
  if (playing.value) return;
  forgetValues();
  trainingProblem.value = null;
  playing.value = true;
  loop = keepTraining();
}

export function pause(): void {
  playing.value = false;
}

export async function reset(): Promise<void> {
  clear();
  forgetValues();
  await ask("resetTraining", null).catch((error) => (trainingProblem.value = toProblem(error)));
}
