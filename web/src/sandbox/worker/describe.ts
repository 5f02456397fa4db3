// Copies a sketch's graph into the plain data that the page works with.

import type { Body, Model, Node, Output } from "gradscope";
import type { FeedInfo, GraphInfo, NamedTensor, NodeInfo, OutputInfo, SignatureInfo } from "../protocol";
import type { Attributes } from "../running";
import { assignGradientScopes } from "./gradient-scopes";
import { findReferences } from "./references";
import type { Sketch } from "./sketch";
import { shortText } from "./text";

const LONGEST_CONSTANT = 8;

const names = (items: readonly { name: string }[]) => items.map((item) => item.name);

const describeOutput = ({ name, dtype, shape }: Output): OutputInfo => ({ name, dtype, shape });

function boxOf({ kind }: Node, bodies: readonly Body[]): NodeInfo["box"] {
  if (kind === "call" || kind === "loop" || kind === "branch") return kind;
  return bodies.length > 0 ? "custom gradient" : null;
}

export function describeAttributes({ attrs: { _class, ...attrs } }: Node): Attributes {
  return {
    texts: Object.fromEntries(Object.entries(attrs).map(([key, value]) => [key, shortText(value)])),
    colocation: Array.isArray(_class) ? _class.map((group) => String(group).replace(/^loc:@/, "")) : [],
  };
}

function describeConstant(node: Node): string | null {
  const [length = 1, ...others] = (node.kind === "constant" && node.outputs[0]?.shape) || [null];
  return length !== null && length <= LONGEST_CONSTANT && others.length === 0 ? shortText(node.attrs.value) : null;
}

/**
 * Lists the signatures, starting with the one that the model was opened with. A file without signatures gets an unnamed
 * one if it declares outputs.
 */
function describeSignatures({ graph, model }: Sketch): SignatureInfo[] {
  if (!model) return [];
  const ends = (outputs: Readonly<Record<string, Output>>) =>
    Object.entries(outputs).map(([key, { name }]): [string, string] => [key, name]);
  const others = Object.entries(graph.signatures).filter(([name]) => name !== model.signature);
  return [[model.signature ?? "", model] as const, ...others]
    .map(([name, { inputs, outputs }]) => ({ name, inputs: ends(inputs), outputs: ends(outputs) }))
    .filter(({ outputs }) => outputs.length > 0);
}

function describeNames({ graph, inputs, outputs, layers, summary }: Model): NamedTensor[] {
  const named = (role: NamedTensor["role"], name: string, output: Output): NamedTensor => ({
    role,
    // If a node has the same name, that name means the node, so a script must use this tensor's full name.
    name: graph.output(name) === output ? name : output.name,
    output: output.name,
  });
  const all = (role: NamedTensor["role"], table: Model["inputs"]) =>
    Object.entries(table).map(([name, output]) => named(role, name, output));
  return [
    ...all("input", inputs),
    ...all("output", outputs),
    ...summary.variables.map(({ name, output, trainable }) => named(trainable ? "weight" : "frozen", name, output)),
    ...all("layer", layers),
  ];
}

type Place = Pick<NodeInfo, "body" | "argument" | "hiddenBy" | "fromFile">;

export function describeGraph(sketch: Sketch): GraphInfo {
  const gradientCalls = sketch.graph.gradientCalls.map(
    ({ kind, scope, ys, xs, results, nodes, gradients, contributions }) => ({
      kind,
      scope,
      ys: names(ys),
      xs: names(xs),
      results: names(results),
      nodes: names(nodes),
      gradients: new Map(Array.from(gradients, ([forward, gradient]) => [forward.name, gradient.name])),
      contributions: contributions.map(({ node, input, gradient, summedAxes }) => ({
        node: node.name,
        input: input.name,
        gradient: gradient?.name ?? null,
        summedAxes,
      })),
    }),
  );
  const callOf = new Map(gradientCalls.flatMap((call, index) => call.nodes.map((name) => [name, index] as const)));

  const { warnings } = sketch.graph;
  const { identities, shapeArithmetic } = sketch.graph.auxiliaryNodes;
  const auxiliary = new Map<Node, NodeInfo["auxiliary"]>([
    ...identities.map((node) => [node, "identity"] as const),
    ...shapeArithmetic.map((node) => [node, "shape"] as const),
  ]);

  function describeWithBodies(node: Node, owner: NodeInfo | null, place: Place): NodeInfo[] {
    const { bodies } = node;
    const info: NodeInfo = {
      name: node.name,
      op: node.op,
      kind: node.kind,
      inputs: names(node.dataInputs),
      controlInputs: names(node.controlInputs),
      outputs: node.outputs.map(describeOutput),
      constant: describeConstant(node),
      layer: sketch.model ? node.layer : null,
      source: sketch.model?.format === "onnx" ? node.source : null,
      device: node.device,
      assignedDevice: node.assignedDevice,
      owner: owner?.name ?? null,
      box: boxOf(node, bodies),
      bodyResults: bodies.flatMap(({ role, results }) => (role === "gradient" ? [] : names(results))),
      ...place,
      auxiliary: place.fromFile ? (auxiliary.get(node) ?? null) : null,
      unsupported: node.unsupported,
      writes: node.writes,
      warnings: warnings.filter((warning) => warning.node === node).map(({ message }) => message),
      line: sketch.lines.get(node.name) ?? owner?.line ?? null,
      gradientCall: callOf.get(node.name) ?? owner?.gradientCall ?? null,
      gradientScope: null,
      origin: node.origin?.name ?? null,
      derivativeOf: node.derivativeOf?.name ?? null,
    };
    const inner = bodies.flatMap(({ role, nodes, parameters }) => {
      const hiddenBy = info.hiddenBy ?? (role === "f" ? null : node.name);
      const argumentOf = new Map(parameters.map(({ output, argument }) => [output.node, argument?.name]));
      return nodes.flatMap((child) => {
        const argument = argumentOf.get(child) ?? null;
        return describeWithBodies(child, info, { body: role, argument, hiddenBy, fromFile: info.fromFile });
      });
    });
    return [info, ...inner];
  }

  const nodes = sketch.graph.nodes.flatMap((node, index) =>
    describeWithBodies(node, null, {
      body: null,
      argument: null,
      hiddenBy: null,
      fromFile: index < sketch.nodesFromFile,
    }),
  );
  return {
    nodes,
    gradientCalls,
    gradientScopes: assignGradientScopes(nodes, gradientCalls),
    feeds: describeFeeds(sketch, nodes),
    signatures: describeSignatures(sketch),
    named: sketch.model ? describeNames(sketch.model) : [],
    layers:
      sketch.model?.summary.layers.map(({ name, output, parent }) => ({ name, output: output.name, parent })) ?? [],
    prefersChannelsFirst: sketch.model?.format === "onnx",
    defaultOutput: sketch.graph.defaultOutput?.name ?? null,
    hasRandomFeeds: sketch.randomFeeds !== undefined,
    hasPlots: sketch.plots.length > 0,
    ...findReferences(sketch),
    loss: sketch.loss,
    training: sketch.training && { loss: sketch.training.loss.name, variables: names(sketch.training.variables) },
  };
}

function describeFeeds({ feeds, pictures, sliders, graph }: Sketch, nodes: NodeInfo[]): FeedInfo[] {
  const suggested = new Set(Object.values(graph.signatures).flatMap(({ inputs }) => names(Object.values(inputs))));
  return nodes.flatMap((node) =>
    node.outputs
      .filter(({ name }) => feeds.has(name) || suggested.has(name) || (node.kind === "input" && node.hiddenBy === null))
      .map((output) => ({
        ...output,
        slider: sliders.get(output.name) ?? {},
        picture: pictures.get(output.name) ?? {},
        scripted: feeds.has(output.name) ? shortText(feeds.get(output.name)) : null,
      })),
  );
}
