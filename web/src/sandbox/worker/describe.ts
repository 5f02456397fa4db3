// Copies a sketch's graph into the plain data that the page works with.

import type { Node, Output } from "gradscope";
import { fullName } from "../names";
import type { FeedInfo, GraphInfo, NodeInfo, OutputInfo } from "../protocol";
import type { Sketch } from "./sketch";
import { shortText } from "./text";

const ROLES = new Map<string, NodeInfo["role"]>([
  ["Placeholder", "input"],
  ["Variable", "variable"],
  ["VariableV2", "variable"],
  ["VarHandleOp", "variable"],
  ["Const", "constant"],
]);

const names = (items: readonly { name: string }[]) => items.map((item) => item.name);

const describeOutput = ({ name, dtype, shape }: Output): OutputInfo => ({ name, dtype, shape });

const colocationOf = ({ attrs: { _class } }: Node): string[] =>
  Array.isArray(_class) ? _class.map((group) => String(group).replace(/^loc:@/, "")) : [];

export function describeGraph(sketch: Sketch): GraphInfo {
  const gradientCalls = sketch.graph.gradientCalls.map(({ scope, ys, xs, results, nodes }) => ({
    scope,
    ys: names(ys),
    xs: names(xs),
    results: names(results),
    nodes: names(nodes),
  }));
  const callOf = new Map(gradientCalls.flatMap((call, index) => call.nodes.map((name) => [name, index] as const)));

  function describeWithBodies(node: Node, owner: NodeInfo | null): NodeInfo[] {
    const info: NodeInfo = {
      name: node.name,
      op: node.op,
      role: ROLES.get(node.op) ?? "op",
      inputs: node.inputs.filter((input) => !input.startsWith("^")).map(fullName),
      controlInputs: node.inputs.filter((input) => input.startsWith("^")).map((input) => input.slice(1)),
      outputs: node.outputs.map(describeOutput),
      attrs: Object.fromEntries(Object.entries(node.attrs).map(([key, value]) => [key, shortText(value)])),
      device: node.device,
      assignedDevice: node.assignedDevice,
      colocation: colocationOf(node),
      owner: owner?.name ?? null,
      line: sketch.lines.get(node.name) ?? owner?.line ?? null,
      gradientCall: callOf.get(node.name) ?? owner?.gradientCall ?? null,
      origin: node.origin?.name ?? null,
      derivativeOf: node.derivativeOf?.name ?? null,
    };
    return [info, ...node.bodies.flatMap((body) => body.nodes.flatMap((inner) => describeWithBodies(inner, info)))];
  }

  const nodes = sketch.graph.nodes.flatMap((node) => describeWithBodies(node, null));
  const training = sketch.training && { loss: sketch.training.loss.name, variables: names(sketch.training.variables) };
  return { nodes, gradientCalls, feeds: describeFeeds(sketch, nodes), training };
}

function describeFeeds({ feeds }: Sketch, nodes: NodeInfo[]): FeedInfo[] {
  return nodes.flatMap((node) =>
    node.outputs
      .filter(({ name }) => feeds.has(name) || (node.role === "input" && node.owner === null))
      .map((output) => ({ ...output, scripted: feeds.has(output.name) ? shortText(feeds.get(output.name)) : null })),
  );
}
