// Copies a sketch's graph into the plain data that the page works with.

import type { Node, Output } from "gradscope";
import { fullName } from "../names";
import type { FeedInfo, GraphInfo, NodeInfo, OutputInfo, SignatureInfo } from "../protocol";
import { assignGradientScopes } from "./gradient-scopes";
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

function boxOf({ bodies }: Node): NodeInfo["box"] {
  if (bodies.length === 0) return null;
  if (bodies.some(({ role }) => role === "cond")) return "loop";
  return bodies.some(({ role }) => role.includes("branch")) ? "branch" : "call";
}

function describeSignatures({ graph }: Sketch): SignatureInfo[] {
  const ends = (outputs: Readonly<Record<string, Output>>) =>
    Object.entries(outputs).map(([key, { name }]): [string, string] => [key, name]);
  return Object.entries(graph.signatures)
    .map(([name, { inputs, outputs }]) => ({ name, inputs: ends(inputs), outputs: ends(outputs) }))
    .filter(({ outputs }) => outputs.length > 0);
}

type Place = Pick<NodeInfo, "body" | "argument" | "fromFile">;

export function describeGraph(sketch: Sketch): GraphInfo {
  const gradientCalls = sketch.graph.gradientCalls.map(({ scope, ys, xs, results, nodes }) => ({
    scope,
    ys: names(ys),
    xs: names(xs),
    results: names(results),
    nodes: names(nodes),
  }));
  const callOf = new Map(gradientCalls.flatMap((call, index) => call.nodes.map((name) => [name, index] as const)));

  function describeWithBodies(node: Node, owner: NodeInfo | null, place: Place): NodeInfo[] {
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
      box: boxOf(node),
      bodyResults: node.bodies.flatMap(({ results }) => names(results)),
      ...place,
      unsupported: node.unsupported,
      line: sketch.lines.get(node.name) ?? owner?.line ?? null,
      gradientCall: callOf.get(node.name) ?? owner?.gradientCall ?? null,
      gradientScope: null,
      origin: node.origin?.name ?? null,
      derivativeOf: node.derivativeOf?.name ?? null,
    };
    const inner = node.bodies.flatMap(({ role, nodes }) => {
      // A branch's first input chooses it.
      const passed = info.inputs.slice(info.box === "branch" ? 1 : 0);
      return nodes.flatMap((child) => {
        const argument = child.op === "_Arg" ? (passed.shift() ?? null) : null;
        return describeWithBodies(child, info, { body: role, argument, fromFile: info.fromFile });
      });
    });
    return [info, ...inner];
  }

  const nodes = sketch.graph.nodes.flatMap((node, index) =>
    describeWithBodies(node, null, { body: null, argument: null, fromFile: index < sketch.loaded.nodes }),
  );
  const variables = nodes.filter(({ role, fromFile }) => role === "variable" && fromFile);
  return {
    nodes,
    gradientCalls,
    gradientScopes: assignGradientScopes(nodes, gradientCalls),
    feeds: describeFeeds(sketch, nodes),
    signatures: describeSignatures(sketch),
    withoutWeights: sketch.loaded.weights ? [] : names(variables),
    training: sketch.training && { loss: sketch.training.loss.name, variables: names(sketch.training.variables) },
  };
}

function describeFeeds({ feeds, graph }: Sketch, nodes: NodeInfo[]): FeedInfo[] {
  const suggested = new Set(Object.values(graph.signatures).flatMap(({ inputs }) => names(Object.values(inputs))));
  return nodes.flatMap((node) =>
    node.outputs
      .filter(({ name }) => feeds.has(name) || suggested.has(name) || (node.role === "input" && node.owner === null))
      .map((output) => ({ ...output, scripted: feeds.has(output.name) ? shortText(feeds.get(output.name)) : null })),
  );
}
