import type { Node } from "gradscope";

/** One part of a name. It may be a node, a scope or both, as a call with its function's nodes is. */
export interface Entry {
  name: string;
  node: Node | null;
  /** How many nodes lie under it, at any depth. */
  nodeCount: number;
  children: Map<string, Entry>;
}

const newEntry = (name: string): Entry => ({ name, node: null, nodeCount: 0, children: new Map() });

export const withBodies = (nodes: readonly Node[]): Node[] =>
  nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => withBodies(body.nodes))]);

/** Nodes below `depth` are only counted. */
export function buildScopeTree(nodes: readonly Node[], depth: number): Entry[] {
  const root = newEntry("");
  for (const node of nodes) {
    const parts = node.name.split("/");
    let parent = root;
    for (const [level, part] of parts.slice(0, depth).entries()) {
      const entry = parent.children.get(part) ?? newEntry(parts.slice(0, level + 1).join("/"));
      parent.children.set(part, entry);
      if (level === parts.length - 1) entry.node = node;
      else entry.nodeCount++;
      parent = entry;
    }
  }
  return [...root.children.values()];
}

/** The most levels that take no more than `lines` lines, but at least one. */
export function depthThatFits(nodes: readonly Node[], lines: number): number {
  let level = buildScopeTree(nodes, lines);
  let depth = 0;
  for (let used = level.length; level.length > 0 && used <= lines; used += level.length) {
    depth++;
    level = level.flatMap(({ children }) => [...children.values()]);
  }
  return Math.max(depth, 1);
}
