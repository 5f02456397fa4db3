/** Defines the result of `session.profile`. */
import type { Fate } from "../generated/constants.ts";
import type { GraphState } from "./graph-state.ts";
import type { ProfileRecord } from "./native.ts";
import type { Node } from "./node.ts";

export interface ProfileEntry {
  node: Node;
  /** Says what the optimiser did with the node. docs/javascript.md lists the values. */
  fate: Fate;
  /** Gives the node that this one was merged with, that it updates, or that ends its fused group. */
  with: Node | null;
  /**
   * Gives the time per run. A fused group's time is charged to its last node, and the time of a branch or loop excludes
   * its bodies.
   */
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
