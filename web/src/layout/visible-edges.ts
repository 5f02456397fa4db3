// Works out which parts of a drawing are visible, given which groups are unfolded.

import type { Drawing, DrawingEdge, DrawingGroup, DrawingNode } from "./drawing";
import { linkKey } from "./level";

export type Item = DrawingNode | DrawingGroup;

/** `source` and `target` list the items that lead down to each end of the edge, outermost first. */
export interface VisibleEdge {
  edge: DrawingEdge;
  source: string[];
  target: string[];
}

export function childrenByGroup({ nodes, groups }: Drawing): Map<string | null, Item[]> {
  const children = new Map<string | null, Item[]>([[null, []], ...groups.map(({ id }): [string, Item[]] => [id, []])]);
  for (const item of [...nodes, ...groups]) children.get(item.parent)?.push(item);
  return children;
}

/** Ends each edge at the folded group that hides its node, and merges edges that then have the same ends. */
export function findVisibleEdges({ nodes, groups, edges }: Drawing, unfolded: ReadonlySet<string>): VisibleEdge[] {
  const parents = new Map([...nodes, ...groups].map(({ id, parent }) => [id, parent]));

  function chainTo(node: string): string[] {
    const chain: string[] = [];
    for (let id: string | null | undefined = node; typeof id === "string"; id = parents.get(id)) chain.unshift(id);
    return chain.slice(0, chain.findIndex((id) => !unfolded.has(id)) + 1);
  }

  const visibleEdges = new Map<string, VisibleEdge>();
  for (const edge of edges) {
    const [source, target] = [chainTo(edge.from), chainTo(edge.to)];
    const [from, to] = [source.at(-1), target.at(-1)];
    if (from === undefined || to === undefined || from === to) continue;
    const existing = visibleEdges.get(linkKey(from, to));
    if (existing) {
      existing.edge.keys.push(...edge.keys);
      if (existing.edge.dashed)
        Object.assign(existing.edge, { tensor: edge.tensor, label: edge.label, dashed: edge.dashed });
      else if (!edge.dashed && existing.edge.tensor !== edge.tensor) existing.edge.label = "";
    } else {
      visibleEdges.set(linkKey(from, to), { edge: { ...edge, from, to, keys: [...edge.keys] }, source, target });
    }
  }
  return [...visibleEdges.values()];
}
