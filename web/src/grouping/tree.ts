// Defines the tree of groups that a drawing's nodes are sorted into.

import type { NodeInfo } from "../sandbox/protocol";

export interface GroupInfo {
  /** A group's id ends in "/", which keeps it distinct from a node of the same name. */
  id: string;
  label: string;
  /** Parts, series and mirrors exist only in the drawing. A mirror holds the gradient nodes of one forward group. */
  role: "scope" | "layer" | "ONNX op" | "series" | "part" | "mirror";
}

export interface Subtree extends GroupInfo {
  children: (Subtree | NodeInfo)[];
}

export const isNode = (item: Subtree | NodeInfo): item is NodeInfo => "op" in item;
export const isSubtree = (item: Subtree | NodeInfo): item is Subtree => !isNode(item);

export const scopeId = (scope: string): string => `${scope}/`;
/** A layer's id contains a space, so it cannot clash with a node's name. */
export const layerId = (layer: string): string => `layer ${layer}/`;

/** Returns the name of the node that would own this group. Such a node need not exist. */
export const ownerOfGroup = (id: string): string => id.slice(0, -1);

export function scopePath(name: string): GroupInfo[] {
  let id = "";
  return name
    .split("/")
    .slice(0, -1)
    .map((label) => {
      id += scopeId(label);
      return { id, label, role: "scope" };
    });
}

/** Follows a path down from the root, creates the subtrees that `known` lacks, and returns the last subtree. */
export function descend(root: Subtree, groupPath: readonly GroupInfo[], known: Map<string, Subtree>): Subtree {
  let subtree = root;
  for (const group of groupPath) {
    let next = known.get(group.id);
    if (!next) {
      next = { ...group, children: [] };
      known.set(group.id, next);
      subtree.children.push(next);
    }
    subtree = next;
  }
  return subtree;
}
