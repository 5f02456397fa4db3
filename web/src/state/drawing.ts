// Decides what the drawing shows of the graph.

import { computed } from "@preact/signals";
import { groupNodes } from "../grouping/grouping";
import type { Drawing, DrawingEdge, DrawingNode } from "../layout/drawing";
import { nodeOf, scopeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { formatElement, formatShape } from "../ui/format";
import { edgeKey } from "./backprop";
import { drawnInputs } from "./bodies";
import { graph, nodesByName, outputInfo } from "./graph";
import { signature } from "./model";
import { labelOf } from "./names";
import { drawnNodes, isWrapperCall, sourcesOf } from "./visibility";

const LOOKS: Partial<Record<NodeInfo["kind"], DrawingNode["look"]>> = {
  input: "round",
  variable: "round",
  constant: "faint",
};
const CONSTANT_DIGITS = 4;
const MAX_CONSTANT_CHARACTERS = 10;

export const grouping = computed(() => groupNodes(graph.value, drawnNodes.value));

/** Lists the groups around a node or a group, outermost first. */
export function groupsOf(id: string): string[] {
  const { parents } = grouping.value;
  const groups: string[] = [];
  for (let group = parents.get(id); group; group = parents.get(group)) groups.unshift(group);
  return groups;
}

/** Returns the value of a scalar or vector constant, if it can be written in a few characters. */
export function smallConstant({ constant: value, outputs: [output] }: NodeInfo): string | undefined {
  if (!value || !output?.shape) return undefined;
  const isFloat = output.shape.length === 0 && output.dtype?.includes("float");
  const text = isFloat ? formatElement(Number(value), "float64", CONSTANT_DIGITS) : value.replaceAll(", ", ",");
  return text.length <= MAX_CONSTANT_CHARACTERS ? text : undefined;
}

/** A small constant is drawn as a compact chip, unless it is a gradient node, which has to show its whole name. */
export const isChip = (node: NodeInfo): boolean => node.gradientScope === null && smallConstant(node) !== undefined;

/** Labels an input with its author's name. A weight gets only the end of that name, since its layer shows the rest. */
function ownLabel({ name, kind, fromFile, layer }: NodeInfo): string {
  const given = labelOf(`${name}:0`);
  if (fromFile && kind === "input") return given;
  if (fromFile && kind === "variable" && layer !== null)
    return /[^./]*[^./\d][^./]*(?:\.\d+)*$/.exec(given)?.[0] ?? given;
  return name.slice(scopeOf(name).length);
}

function toNode(node: NodeInfo): DrawingNode {
  const { name: id, op, kind, gradientScope: colour, fromFile, outputs } = node;
  const layer = grouping.value.layerLabels.get(id);
  const label = layer ?? ownLabel(node);
  const namedAfterOp = label.replace(/_\d+$/, "") === op || label.replace(/_\d+$/, "") === node.source?.op;
  const common = { id, parent: grouping.value.parents.get(id) ?? null, colour, description: `${id}, ${op}` };
  if (isChip(node)) {
    const text = `${namedAfterOp || fromFile ? "" : `${label} = `}${smallConstant(node)}`;
    return { ...common, prefix: "", label: text, caption: "", look: "chip" };
  }
  const prefix = colour === null ? "" : scopeOf(id);
  const isPlainlyNamed =
    namedAfterOp || (fromFile && (kind === "input" || (kind === "variable" && outputs.length > 0)));
  const caption = isPlainlyNamed ? "" : ((layer && node.source?.op) ?? op);
  return { ...common, prefix, label, caption, look: LOOKS[kind] ?? "plain" };
}

/** A variable's handle is a scalar, but the tensor that is read from it has the variable's shape. */
function shapeLabel(chain: string[]): string {
  const shape = chain.map((output) => outputInfo(output)?.shape).find((each) => each?.length);
  return shape ? formatShape(shape) : "";
}

function toEdge(chain: string[], to: string, gradientScope: number | null, dashed = false): DrawingEdge[] {
  const [input = "", tensor = ""] = [chain[0], chain.at(-1)];
  const source = nodesByName.value.get(nodeOf(tensor));
  if (!source || !grouping.value.parents.has(source.name)) return [];
  // Only an edge between gradient nodes is coloured, so the backward flow stands out from the values that it reads.
  const colour = gradientScope === null ? null : source.gradientScope;
  const label = dashed || isChip(source) ? "" : shapeLabel(chain);
  return [{ from: source.name, to, tensor, keys: dashed ? [] : [edgeKey(input, to)], label, dashed, colour }];
}

function toEdges(node: NodeInfo): DrawingEdge[] {
  const { name, controlInputs, gradientScope, bodyResults } = node;
  return [
    ...(isWrapperCall(node) ? bodyResults : drawnInputs(node)).flatMap((input) =>
      toEdge(sourcesOf(input), name, gradientScope),
    ),
    ...controlInputs.flatMap((input) => toEdge([input], name, gradientScope, true)),
  ];
}

/** Each output of a model ends in a box with its name. The box's id is the name of the tensor. */
const outputBoxes = computed(() =>
  Array.from(new Set(signature.value?.outputs.map(([, id]) => id)), (id): DrawingNode => {
    const label = labelOf(id);
    return {
      id,
      parent: null,
      label,
      colour: null,
      prefix: "",
      caption: "",
      description: `${label}, an output`,
      look: "round",
    };
  }),
);

export const drawing = computed<Drawing>(() => ({
  nodes: [...drawnNodes.value.map(toNode), ...outputBoxes.value],
  groups: grouping.value.groups,
  edges: [
    ...drawnNodes.value.flatMap(toEdges),
    ...outputBoxes.value.flatMap(({ id }) => toEdge(sourcesOf(id), id, null)),
  ],
}));
