/** What a Session tells of where a run's time goes. */
import type { Fate } from "../generated/constants.ts";
import type { GraphState } from "./graph-state.ts";
import type { ProfileRecord } from "./native.ts";
import type { Node } from "./node.ts";

export interface ProfileEntry {
  node: Node;
  /** What the plan did with it. See docs/javascript.md. */
  fate: Fate;
  /** The node that it was merged with, that it updates, or that ends its fused group. */
  with: Node | null;
  /** Per run. A fused group's time stands at the node that ends it. A branch's or loop's leaves out that of its bodies. */
  milliseconds: number;
}

/** @internal */
export function toProfile(graph: GraphState, records: ProfileRecord[]): ProfileEntry[] {
  return records
    .toSorted((a, b) => a.node - b.node)
    .map((record) => ({
      node: graph.node(record.node),
      fate: record.fate,
      with: record.with === null ? null : graph.node(record.with),
      milliseconds: record.seconds * 1000,
    }));
}
