// Where everything in the drawing stands, worked out off the page's thread.

import { batch, effect, signal } from "@preact/signals";
import type { LayoutApi, Placement } from "../layout/drawing";
import { launchLayout } from "../layout/launch";
import { Remote } from "../rpc/channel";
import { type Problem, toProblem } from "../rpc/problem";
import { drawing } from "./drawing";
import { unfolded } from "./folding";
import { graphSketchNumber } from "./graph";

const PATIENCE_MS = 1000;

const layout = new Remote<LayoutApi>(launchLayout);

export const placement = signal<Placement>({ width: 0, height: 0, nodes: [], groups: [], edges: [] });

/** The `sketchNumber` that `placement` shows. */
export const placedSketchNumber = signal(0);

export const placing = signal(false);
export const layoutProblem = signal<Problem | null>(null);

export function followDrawing(): void {
  effect(() => {
    const request = { drawing: drawing.value, unfolded: unfolded.value };
    const number = graphSketchNumber.value;
    let outdated = false;

    async function place() {
      placing.value = true;
      await layout.makeWay(PATIENCE_MS);
      if (outdated) return;
      try {
        const placed = await layout.ask("place", request);
        if (outdated) return;
        batch(() => {
          placement.value = placed;
          placedSketchNumber.value = number;
          layoutProblem.value = null;
        });
      } catch (error) {
        if (!outdated) layoutProblem.value = { message: `Cannot lay out this graph: ${toProblem(error).message}` };
      }
      if (!outdated) placing.value = false;
    }

    void place();
    return () => {
      outdated = true;
    };
  });
}
