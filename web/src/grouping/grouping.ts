// Sorts nodes into nested groups by layer or scope. Gradient nodes are grouped like the forward nodes that they were
// made for, and a group with too many children is cut into parts.

import type { DrawingGroup } from "../layout/drawing";
import { formatNodeCount } from "../layout/metrics";
import type { GraphInfo, NodeInfo } from "../sandbox/protocol";
import { GroupPaths } from "./layers";
import { gatherSeries } from "./series";
import { descend, type GroupInfo, isNode, isSubtree, layerId, type Subtree, scopeId, scopePath } from "./tree";

/** A gradient scope with more nodes than this is divided like the forward graph. A model's gradient scope always is. */
const MAX_UNDIVIDED_GRADIENTS = 40;
/** A group with more children than this would be slow to lay out, and is cut into parts. */
const MAX_CHILDREN = 240;
const PART_SIZE = 60;
const MAX_OPS_NAMED = 2;

export interface Group extends DrawingGroup {
  role: GroupInfo["role"];
  /** The size counts the group's nodes at any depth. */
  size: number;
  holdsLayers: boolean;
}

export interface Grouping {
  /** Each group comes before the groups inside it. */
  groups: Group[];
  /** Maps the id of a node or a group to the id of the group that holds it. */
  parents: Map<string, string | null>;
  /** Maps a node that is a whole layer or ONNX op by itself to the label of that layer or op. */
  layerLabels: Map<string, string>;
}

const isLayerLike = ({ role }: GroupInfo) => role === "layer" || role === "series";

function placeNodes(graph: GraphInfo, nodes: readonly NodeInfo[]): { root: Subtree; known: Map<string, Subtree> } {
  const root: Subtree = { id: "", label: "", role: "scope", children: [] };
  const known = new Map<string, Subtree>();
  const groupPaths = new GroupPaths(graph);
  const groupPath = new Map(nodes.map((node) => [node, groupPaths.of(node)]));
  const boxes = new Set([...groupPath.values()].flat().map(({ id }) => id));
  // Weights and constants are placed last. A file lists them first, which would put its layers out of order.
  const isStored = ({ fromFile, kind }: NodeInfo) => fromFile && (kind === "variable" || kind === "constant");
  for (const node of [...nodes.filter((each) => !isStored(each)), ...nodes.filter(isStored)]) {
    // A node and the scope of the same name are one box.
    const own = boxes.has(scopeId(node.name)) ? scopePath(scopeId(node.name)).slice(-1) : [];
    descend(root, [...(groupPath.get(node) ?? []), ...own], known).children.push(node);
  }
  return { root, known };
}

/** Maps the id of each node and subtree to the groups that enclose it, outermost first. */
function listPaths(subtree: Subtree, path: GroupInfo[], paths: Map<string, GroupInfo[]>): Map<string, GroupInfo[]> {
  for (const child of subtree.children) {
    paths.set(isNode(child) ? child.name : child.id, path);
    if (isSubtree(child)) listPaths(child, [...path, child], paths);
  }
  return paths;
}

function divideByOrigin(subtree: Subtree, pathOf: (node: string) => GroupInfo[]): void {
  const items = subtree.children.map((item) => {
    // The group of a backward loop is placed by the origin of the loop's own node.
    const node = isNode(item) ? item : item.children.filter(isNode).find(({ name }) => scopeId(name) === item.id);
    return { item, groupPath: node?.origin ? pathOf(node.origin) : null };
  });
  const paths = items.flatMap(({ groupPath }) => (groupPath ? [groupPath] : []));
  if (paths.length <= MAX_UNDIVIDED_GRADIENTS && !paths.flat().some(isLayerLike)) return;

  // Forward groups that hold every origin would divide nothing, so they are skipped.
  const shared = paths[0]?.filter(({ id }, depth) => paths.every((path) => path[depth]?.id === id)).length;
  const known = new Map<string, Subtree>();
  subtree.children = [];
  for (const { item, groupPath } of items) {
    const mirrored = (groupPath ?? [])
      .slice(shared)
      .map(({ id, label }): GroupInfo => ({ id: `${subtree.id}for ${id}`, label: `for ${label}`, role: "mirror" }));
    descend(subtree, mirrored, known).children.push(item);
  }
}

/** Cuts a large group into parts in order of creation, so that adding to a graph changes only the last part. */
function cutIntoParts(subtree: Subtree): void {
  for (const word of ["part", "section"]) {
    if (subtree.children.length <= MAX_CHILDREN) return;
    const whole = subtree.children;
    subtree.children = Array.from({ length: Math.ceil(whole.length / PART_SIZE) }, (_, index) => ({
      id: scopeId(`${subtree.id}${word} ${index + 1}`),
      label: `${word} ${index + 1}`,
      role: "part",
      children: whole.slice(index * PART_SIZE, (index + 1) * PART_SIZE),
    }));
  }
}

function captionOf(subtree: Subtree, nodes: NodeInfo[]): string {
  const count = formatNodeCount(nodes.length);
  const owner = nodes.find(({ name }) => scopeId(name) === subtree.id);
  if (owner?.box) return `${owner.box}, ${count}`;
  if (owner?.kind === "variable") return "variable";
  if (subtree.role === "ONNX op") return `ONNX op, ${count}`;
  if (!isLayerLike(subtree)) return count;
  const parts = subtree.children.filter(isSubtree).filter(isLayerLike);
  if (parts.length > 1 || parts[0]?.role === "series") {
    const layers = parts.flatMap((part) =>
      part.role === "series" && !part.id.startsWith("layer ") ? part.children.filter(isSubtree) : part,
    );
    return `${layers.length > 1 ? layers.length : new Set(nodes.map(({ layer }) => layer)).size} layers`;
  }
  const computing = nodes.filter(
    ({ kind, auxiliary, hiddenBy, op }) =>
      (kind === "op" || kind === "loop") && !auxiliary && !hiddenBy && op !== "BiasAdd",
  );
  const ops = new Set(computing.map(({ op, source }) => source?.op ?? op));
  if (ops.size > 1) ops.delete("Transpose");
  return ops.size > 0 && ops.size <= MAX_OPS_NAMED ? [...ops].join(", ") : count;
}

const soleColour = (colours: (number | null)[]) =>
  colours.every((each) => each === colours[0]) ? (colours[0] ?? null) : null;

export function groupNodes(graph: GraphInfo, nodes: readonly NodeInfo[]): Grouping {
  const { root, known } = placeNodes(graph, nodes);
  gatherSeries(root);
  const paths = listPaths(root, [], new Map());
  const layers = new Map(graph.nodes.map(({ name, layer }) => [name, layer]));
  const pathOf = (origin: string) => {
    const layer = known.get(layerId(layers.get(origin) ?? ""));
    const path = paths.get(origin) ?? (layer ? [...(paths.get(layer.id) ?? []), layer] : []);
    return path.filter(({ id, role }) => role !== "ONNX op" && id !== scopeId(origin));
  };
  for (const subtree of known.values()) if (subtree.role === "scope") divideByOrigin(subtree, pathOf);

  const grouping: Grouping = { groups: [], parents: new Map(), layerLabels: new Map() };

  /** Adds an item and everything in it to the grouping, and returns its nodes. */
  function record(item: Subtree | NodeInfo, parent: string | null): NodeInfo[] {
    if (isNode(item)) {
      grouping.parents.set(item.name, parent);
      return [item];
    }
    const [only, another] = item.children;
    if ((item.role === "layer" || item.role === "ONNX op") && only && !another) {
      if (isSubtree(only) && (only.role === "ONNX op" || only.role === "layer"))
        return record({ ...item, children: only.children }, parent);
      if (isNode(only)) {
        grouping.layerLabels.set(only.name, item.label);
        return record(only, parent);
      }
    }
    const { id, label, role } = item;
    const informal = role === "part" || role === "mirror";
    const holdsLayers = item.children.filter(isSubtree).some(isLayerLike);
    const group: Group = {
      id,
      label,
      role,
      informal,
      stacked: role === "series",
      holdsLayers,
      parent,
      caption: "",
      size: 0,
      colour: null,
      foldedColour: null,
    };
    grouping.parents.set(id, parent);
    grouping.groups.push(group);
    cutIntoParts(item);
    const inside = item.children.flatMap((child) => record(child, id));
    const colours = inside.map(({ gradientScope }) => gradientScope);
    group.size = inside.length;
    group.caption = captionOf(item, inside);
    group.colour = soleColour(colours);
    group.foldedColour = soleColour(colours.filter((colour) => colour !== null));
    return inside;
  }

  cutIntoParts(root);
  for (const child of root.children) record(child, null);
  return grouping;
}
