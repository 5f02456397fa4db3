// Decides which groups of the drawing are unfolded.

import { batch, computed } from "@preact/signals";
import type { Group, Grouping } from "../grouping/grouping";
import { ownerOfGroup } from "../grouping/tree";
import { nodeOf } from "../sandbox/names";
import { current, currentSignal } from "./current";
import { grouping, groupsOf } from "./drawing";
import { graph, nodesByName } from "./graph";
import { isHiddenAsUnused, showingUnused } from "./model";
import { view } from "./panes";
import { drawnNodeOf, isAuxiliary, revealed, setHidden, showsBackprop } from "./visibility";

/** Groups start unfolded while the drawing stays within this many boxes. */
const SKETCH_BOXES = 40;
const MODEL_BOXES = 14;

export const chosenFolds = currentSignal((state) => state.chosenFolds);

function countChildren({ parents }: Grouping): Map<string | null, number> {
  const counts = new Map<string | null, number>();
  for (const parent of parents.values()) counts.set(parent, (counts.get(parent) ?? 0) + 1);
  return counts;
}

/**
 * Picks the groups that start unfolded in a model. The largest groups of layers go first, and single layers stay
 * folded.
 */
function unfoldedOfModel(all: Grouping): Set<string> {
  const children = countChildren(all);
  const unfolded = new Set<string>();
  const forward = all.groups.filter(({ holdsLayers }) => holdsLayers).sort((a, b) => b.size - a.size);
  const total = all.groups.reduce(
    (sum, { parent, role, size }) => sum + (parent === null && role !== "scope" ? size : 0),
    0,
  );
  let boxes = children.get(null) ?? 0;
  for (const { id, parent, role, size } of forward) {
    const added = children.get(id) ?? 0;
    const wrapsModel = role === "layer" && size > 0.8 * total;
    if ((parent !== null && !unfolded.has(parent)) || (boxes + added > MODEL_BOXES && !wrapsModel)) continue;
    unfolded.add(id);
    boxes += added - 1;
  }
  return unfolded;
}

/** A variable's initialiser, the parts of one ONNX op and the loops of a gradient start folded. */
function isDetail({ id, role, colour }: Group): boolean {
  const owner = nodesByName.value.get(ownerOfGroup(id));
  return role === "ONNX op" || (owner !== undefined && (owner.box ? colour !== null : owner.kind === "variable"));
}

/** Picks the groups that start unfolded in a graph without layers, one depth at a time. */
function unfoldedOfSketch(all: Grouping): Set<string> {
  const children = countChildren(all);
  const eager = all.groups.filter((group) => !isDetail(group));
  const unfolded = new Set<string>();
  let boxes = children.get(null) ?? 0;
  for (let level = eager.filter(({ parent }) => parent === null); level.length > 0; ) {
    boxes += level.reduce((sum, { id }) => sum + (children.get(id) ?? 0), 0);
    // A group that is its parent's only child is always unfolded, since it says nothing while folded.
    if (boxes > SKETCH_BOXES && (children.get(level[0]?.parent ?? null) !== 1 || level.length > 1)) break;
    for (const { id } of level) unfolded.add(id);
    level = eager.filter(({ id, parent }) => parent !== null && unfolded.has(parent) && !unfolded.has(id));
  }
  return unfolded;
}

/** A group keeps its first fold state as the graph grows, or typing would fold it. */
export const unfolded = computed<ReadonlySet<string>>(() => {
  const { firstFolds } = current.value;
  const { groups } = grouping.value;
  if (groups.some(({ id }) => !firstFolds.has(id))) {
    const fresh = (graph.value.layers.length > 0 ? unfoldedOfModel : unfoldedOfSketch)(grouping.value);
    for (const { id } of groups) if (!firstFolds.has(id)) firstFolds.set(id, fresh.has(id));
  }
  return new Set(groups.map(({ id }) => id).filter((id) => chosenFolds.value.get(id) ?? firstFolds.get(id)));
});

export function setUnfolded(groups: string[], isUnfolded: boolean): void {
  if (groups.length > 0)
    chosenFolds.value = new Map([...chosenFolds.value, ...groups.map((id) => [id, isUnfolded] as const)]);
}

export const toggleFold = (group: string): void => setUnfolded([group], !unfolded.value.has(group));

/** Makes a node visible: it turns off whatever hides the node, and unfolds the groups around it. */
export function reveal(name: string): void {
  batch(() => {
    const node = nodesByName.value.get(name);
    const scope = graph.value.gradientScopes[node?.gradientScope ?? -1];
    if (scope !== undefined) setHidden(scope, false);
    if (isHiddenAsUnused(name)) showingUnused.value = true;
    // The result of a layer or a model is shown at the node that computes it.
    const isResult = drawnNodeOf(name) !== name && graph.value.named.some(({ output }) => nodeOf(output) === name);
    if (node && isAuxiliary(node) && !isResult && !revealed.value.has(name))
      revealed.value = new Set([...revealed.value, name]);
    const drawn = drawnNodeOf(name);
    if (showsBackprop.value && !grouping.value.parents.has(drawn)) view.value = "Graph";
    setUnfolded(
      groupsOf(drawn).filter((group) => !unfolded.value.has(group) && ownerOfGroup(group) !== drawn),
      true,
    );
  });
}
