// Keeps the drawing's layout up to date, computing it in a worker.

import { batch, effect, signal } from "@preact/signals";
import type { LayoutApi, Placement } from "../layout/drawing";
import { launchLayout } from "../layout/launch";
import { Remote, UNRESPONSIVE_MS } from "../rpc/channel";
import { type Problem, toProblem } from "../rpc/problem";
import { current } from "./current";
import { drawing } from "./drawing";
import { unfolded } from "./folding";

const GRACE_PERIOD_MS = 1000;

const layout = new Remote<LayoutApi>(launchLayout);

export const placement = signal<Placement>({ width: 0, height: 0, nodes: [], groups: [], edges: [] });

/** This is the id of the sketch that `placement` shows. */
export const placedSketch = signal(0);

export const placing = signal(false);
export const layoutProblem = signal<Problem | null>(null);

/** This is true when the layout worker has been silent for so long that it may have died. */
export const layoutOverdue = signal(false);

const attempt = signal(0);

/** Requests the layout again, which replaces a worker that does not answer. */
export const retryLayout = (): void => void attempt.value++;

export function followDrawing(): void {
  effect(() => {
    const request = { drawing: drawing.value, unfolded: unfolded.value };
    const number = current.value.id;
    void attempt.value;
    let outdated = false;
    const watchdog = setTimeout(() => (layoutOverdue.value = true), UNRESPONSIVE_MS);

    function endWatch() {
      clearTimeout(watchdog);
      layoutOverdue.value = false;
    }

    async function place() {
      placing.value = true;
      await layout.finishOrStop(GRACE_PERIOD_MS);
      if (outdated) return;
      try {
        const placed = await layout.ask("place", request);
        if (outdated) return;
        batch(() => {
          placement.value = placed;
          placedSketch.value = number;
          layoutProblem.value = null;
        });
      } catch (error) {
        if (!outdated) layoutProblem.value = { message: `Cannot lay out this graph: ${toProblem(error).message}` };
      }
      if (outdated) return;
      placing.value = false;
      endWatch();
    }

    void place();
    return () => {
      outdated = true;
      endWatch();
    };
  });
}
