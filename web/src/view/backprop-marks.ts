// Computes what the Backprop view adds to the drawing: the gradient on each edge, and colour bars on folded groups.

import { computed } from "@preact/signals";
import type { Statistics } from "gradscope";
import type { PlacedEdge } from "../layout/drawing";
import { pendingNodes } from "../run/stepping";
import { nodeOf } from "../sandbox/names";
import { gradients, knowsContributions, shownYs, valueStatistics } from "../state/backprop";
import { groupsOf } from "../state/drawing";
import { graph, nodesByName, outputInfo } from "../state/graph";
import { drawnNodeOf, sourcesOf } from "../state/visibility";
import type { EdgeDecoration } from "./Edge";
import { colourOf, formatGradient, logScale, normOf } from "./log-scale";

const MIN_LAYERS_IN_COLOUR_BAR = 3;

export const gradientScale = computed(() => logScale(Array.from(gradients.value.values(), normOf)));

const valueScale = computed(() =>
  logScale(Array.from(gradients.value.keys(), (output) => valueStatistics(output)?.norm)),
);

/** Finds a tensor's whole gradient. The original is tried before its copies, which may each have only part of it. */
export const totalGradient = (output: string): Statistics | undefined =>
  [...sourcesOf(output).reverse(), output].map((each) => gradients.value.get(each)).find(Boolean);

function gradientAlong(key: string): Statistics | undefined {
  const [input = "", reader = ""] = key.split("\n");
  const node = nodesByName.value.get(reader);
  // A tensor list has no statistics, so its edge uses the gradient of the tensor that is read from the list.
  if (outputInfo(input)?.dtype === "variant" && node?.box === null) return totalGradient(`${reader}:0`);
  // Owners of bodies, parameters and the output box of a y have no gradient rule, so the whole gradient passes through.
  const passesAll = node
    ? node.box !== null || node.argument !== null || !knowsContributions.value
    : shownYs.value.includes(reader);
  return gradients.value.get(key) ?? (passesAll ? totalGradient(input) : undefined);
}

const severity = (statistics: Statistics) =>
  statistics.nonFiniteShare > 0 ? Number.POSITIVE_INFINITY : statistics.norm;

export function decorateEdge({ keys, tensor }: PlacedEdge): EdgeDecoration | undefined {
  const input = keys[0]?.split("\n")[0] ?? tensor;
  const value = valueStatistics(input);
  const isNonFinite = value !== null && value.nonFiniteShare > 0;
  const weight = value?.norm ? valueScale.value.position(value.norm) : 0;
  const along = keys.flatMap((key) => gradientAlong(key) ?? []);
  const [gradient] = along.sort((a, b) => severity(b) - severity(a));
  const isPending = (name = "") => pendingNodes.value.gradients.has(nodeOf(name));
  if (!gradient || keys.every((key) => isPending(key.split("\n")[1]))) return { isNonFinite, weight };
  const total = totalGradient(input) ?? gradient;
  const size = normOf(gradient);
  const isOwnNumber = along.length === 1 && gradient.count === 1 && formatGradient(gradient) !== formatGradient(total);
  return {
    isNonFinite,
    weight,
    back: {
      colour: colourOf(size, gradientScale.value),
      weight: Number.isNaN(size) ? 1 : size && gradientScale.value.position(size),
      state: Number.isNaN(size) ? "non-finite" : size === 0 ? "zero" : "flows",
      // While stepping, the sum of several contributions appears only once the stepper reaches their tensor.
      total: isOwnNumber && isPending(input) ? "" : formatGradient(total),
      ...(isOwnNumber && { share: formatGradient(gradient) }),
    },
  };
}

/** Maps each group to the gradient colours of the layers in it, in forward order. */
const colourBars = computed(() => {
  const { layers } = graph.value;
  const parents = new Set(layers.map(({ parent }) => parent));
  const found = new Map<string, string[]>();
  for (const { output } of layers.filter(({ name }) => !parents.has(name))) {
    const gradient = totalGradient(output);
    if (!gradient) continue;
    for (const group of groupsOf(drawnNodeOf(nodeOf(output)))) {
      found.set(group, [...(found.get(group) ?? []), colourOf(normOf(gradient), gradientScale.value)]);
    }
  }
  return found;
});

export function colourBarOf(group: string): string[] | undefined {
  const colours = colourBars.value.get(group);
  return colours && colours.length >= MIN_LAYERS_IN_COLOUR_BAR ? colours : undefined;
}
