import type { Node } from "gradscope";

/** An entry stands for one segment of a node name. It is a node, a scope or, for a call with a body, both. */
export interface Entry {
  name: string;
  node: Node | null;
  /** Counts the nodes under this entry, at any depth. */
  nodeCount: number;
  children: Map<string, Entry>;
}

const newEntry = (name: string): Entry => ({ name, node: null, nodeCount: 0, children: new Map() });

export const withBodies = (nodes: readonly Node[]): Node[] =>
  nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => withBodies(body.nodes))]);

/** Groups nodes into a tree by their names. Nodes deeper than `depth` are counted, but get no entry. */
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

/** Returns the greatest depth at which the tree fits in `lines` lines, but at least 1. */
export function depthThatFits(nodes: readonly Node[], lines: number): number {
  let level = buildScopeTree(nodes, lines);
  let depth = 0;
  for (let used = level.length; level.length > 0 && used <= lines; used += level.length) {
    depth++;
    level = level.flatMap(({ children }) => [...children.values()]);
  }
  return Math.max(depth, 1);
}
