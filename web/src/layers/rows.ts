// Builds the rows of the Layers view.

import { computed } from "@preact/signals";
import { layerLabel } from "../grouping/layers";
import { layerId } from "../grouping/tree";
import { nodeOf } from "../sandbox/names";
import type { LayerInfo } from "../sandbox/protocol";
import type { Report } from "../sandbox/running";
import { diagnosis } from "../state/backprop";
import { groupsOf } from "../state/drawing";
import { chosenFolds } from "../state/folding";
import { graph, nodesByName } from "../state/graph";
import { labelOf } from "../state/names";
import { drawnNodeOf } from "../state/visibility";

const MAX_TENSOR_ROWS = 300;

export interface Row {
  name: string;
  label: string;
  depth: number;
  output: string;
  report: (Report & { weightGradientNorm?: number | null }) | undefined;
  /** A layer with sublayers has the id of its group in the drawing. */
  group?: string;
}

/**
 * Lists each layer before its sublayers. Sublayers are omitted if the user folded the layer, here or in the drawing.
 */
function rowsOfLayers(layers: LayerInfo[]): Row[] {
  const reports = new Map(diagnosis.value?.layers.map((report) => [report.name, report]));
  const parts = Map.groupBy(layers, ({ parent }) => parent);
  const under = (parent: string | null, depth: number): Row[] =>
    (parts.get(parent) ?? []).flatMap((layer) => {
      const { name, output } = layer;
      const row = { name, label: layerLabel(layer), depth, output, report: reports.get(name) };
      if (!parts.has(name)) return [row];
      const group = layerId(name);
      return [{ ...row, group }, ...(chosenFolds.value.get(group) === false ? [] : under(name, depth + 1))];
    });
  return under(null, 0);
}

/** For a graph without layers, makes a row for each computed tensor that has a gradient. */
function rowsOfTensors(): Row[] {
  const isComputed = ({ output, gradient }: Report) =>
    gradient !== null && nodesByName.value.get(nodeOf(output))?.kind === "op";
  const isShown = ({ output }: Report) =>
    groupsOf(drawnNodeOf(nodeOf(output))).every((id) => chosenFolds.value.get(id) !== false);
  return [...(diagnosis.value?.tensors.values() ?? [])]
    .filter((report) => isComputed(report) && isShown(report))
    .slice(0, MAX_TENSOR_ROWS)
    .map((report) => ({ name: report.output, label: labelOf(report.output), depth: 0, output: report.output, report }));
}

export const rows = computed(() =>
  graph.value.layers.length > 0 ? rowsOfLayers(graph.value.layers) : rowsOfTensors(),
);

/** Returns the names of the rows that hold these nodes: the nodes' outputs and their enclosing layers. */
export function rowsHolding(nodes: readonly string[]): Set<string> {
  const parents = new Map(graph.value.layers.map(({ name, parent }) => [name, parent]));
  const names = new Set<string>();
  for (const name of nodes) {
    const node = nodesByName.value.get(name);
    for (const output of node?.outputs ?? []) names.add(output.name);
    for (let layer = node?.layer; layer; layer = parents.get(layer)) names.add(layer);
  }
  return names;
}
