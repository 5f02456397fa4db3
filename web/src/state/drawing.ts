// Decides what the drawing shows of the graph.

import { computed } from "@preact/signals";
import type { Drawing, DrawingEdge, DrawingGroup, DrawingNode } from "../layout/drawing";
import { nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { formatShape } from "../ui/format";
import { graph, nodesByName, outputInfo } from "./graph";

const LOOKS = { input: "round", variable: "round", constant: "faint", op: "plain" } as const;

/** A group's id ends in "/", which keeps it apart from a node of the same name. */
export const groupId = (scope: string): string => `${scope}/`;

/** The groups round a node, outermost first. */
export function groupsOf(name: string): string[] {
  const parts = name.split("/").slice(0, -1);
  return parts.map((_, depth) => groupId(parts.slice(0, depth + 1).join("/")));
}

function toNode({ name, op, role, gradientCall }: NodeInfo): DrawingNode {
  const parent = groupsOf(name).at(-1) ?? null;
  const label = name.slice(parent?.length);
  const prefix = gradientCall === null ? "" : (parent ?? "");
  return { id: name, parent, prefix, label, caption: op, look: LOOKS[role], colour: gradientCall };
}

function toGroups(nodes: NodeInfo[]): DrawingGroup[] {
  const groups = new Map<string, DrawingGroup>();
  for (const { name, gradientCall: colour } of nodes) {
    let parent: string | null = null;
    for (const id of groupsOf(name)) {
      const group: DrawingGroup = groups.get(id) ?? {
        id,
        parent,
        label: id.slice(parent?.length, -1),
        size: 0,
        colour,
      };
      group.size++;
      if (group.colour !== colour) group.colour = null;
      groups.set(id, group);
      parent = id;
    }
  }
  return [...groups.values()];
}

function toEdges({ name: to, inputs, controlInputs, gradientCall }: NodeInfo): DrawingEdge[] {
  const edge = (from: string, label: string, dashed: boolean): DrawingEdge[] => {
    const source = nodesByName.value.get(from);
    // Only an edge between gradient nodes is coloured, so the backward flow stands out from the values that it reads.
    return source ? [{ from, to, label, dashed, colour: gradientCall === null ? null : source.gradientCall }] : [];
  };
  const shapeLabel = (output: string) => {
    const shape = outputInfo(output)?.shape;
    return shape?.length ? formatShape(shape) : "";
  };
  return [
    ...inputs.flatMap((input) => edge(nodeOf(input), shapeLabel(input), false)),
    ...controlInputs.flatMap((input) => edge(input, "", true)),
  ];
}

export const drawing = computed<Drawing>(() => {
  const { nodes } = graph.value;
  return { nodes: nodes.map(toNode), groups: toGroups(nodes), edges: nodes.flatMap(toEdges) };
});
