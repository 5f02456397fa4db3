/// <reference lib="esnext.disposable" preserve="true" />
import { core } from "../core.ts";
import type { Graph, Warning } from "../graph.ts";
import type { OutputId } from "../native.ts";
import type { Node, Output } from "../node.ts";
import type { Session } from "../session.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Shape, shapeFromRecord } from "../tensor.ts";
import type { Format, ReadModel } from "./format.ts";

/** Describes a variable that a model's outputs use. */
export interface VariableSummary {
  readonly name: string;
  readonly output: Output;
  /** The dtype and shape are those of the variable's value, even if `output` is a handle. */
  readonly dtype: string | null;
  readonly shape: Shape;
  readonly trainable: boolean;
  /** Names the innermost layer that first uses the variable. */
  readonly layer: string | null;
}

export interface LayerSummary {
  readonly name: string;
  readonly output: Output;
  /** Names the layer that contains this one. */
  readonly parent: string | null;
  /** The two counts are of the trainable and the frozen elements in the layer's variables, without its sublayers. */
  readonly weightCount: number;
  readonly frozenCount: number;
}

export interface ModelSummary {
  /** The layers are in the order of their results, so a layer comes after its sublayers. */
  readonly layers: readonly LayerSummary[];
  readonly variables: readonly VariableSummary[];
  /** Lists the nodes that gradscope cannot run but the outputs need or, in a model without outputs, the data needs. */
  readonly unsupported: readonly Node[];
}

type Outputs = Readonly<Record<string, Output>>;

/** Builds a table that keeps its keys in order. A plain object would list a layer name such as "2" first. */
function inGivenOrder(entries: readonly (readonly [string, Output])[]): Outputs {
  const keys = [...new Set(entries.map(([name]) => name))];
  const table = Object.freeze(Object.fromEntries(entries));
  const keepsOrder = Object.keys(table).every((key, i) => key === keys[i]);
  return keepsOrder ? table : new Proxy(table, { ownKeys: () => keys });
}

/** A model is a graph and a session with its weights. Its tensors go by the names that its author gave them. */
export class Model {
  readonly graph: Graph;
  readonly session: Session;
  readonly format: Format["name"];
  /** Lists the paths of the files that the model was read from, with the main file first. */
  readonly files: readonly string[];
  /** `signature` and `tags` say which of a SavedModel's signatures and graphs was opened. */
  readonly signature: string | null;
  readonly tags: readonly string[];
  /** The inputs and outputs go by the file's own keys. They are empty if the file declares none. */
  readonly inputs: Outputs;
  readonly outputs: Outputs;
  /** Holds the trainable variables that the outputs use, by name. */
  readonly weights: Outputs;
  /** Holds each layer's result by name, in forward order. */
  readonly layers: Outputs;
  readonly #opened: Snapshot;

  /** @internal */
  constructor({ graph, signature, tags }: ReadModel, session: Session, format: Format["name"], files: string[]) {
    const { state } = graph;
    const { inputs, outputs, variables, layers } = core().modelInfo(state.handle);
    const table = (entries: [string, OutputId][]) =>
      inGivenOrder(entries.map(([name, id]) => [name, state.output(id)]));
    this.graph = graph;
    this.session = session;
    this.format = format;
    this.files = Object.freeze(files);
    this.signature = signature;
    this.tags = Object.freeze([...tags]);
    this.inputs = table(inputs);
    this.outputs = table(outputs);
    this.weights = table(variables.filter((each) => each.isTrainable).map(({ name, output }) => [name, output]));
    this.layers = table(layers.map(({ name, output }) => [name, output]));
    this.#opened = session.snapshot();
    core().resetGraph(state.handle);
  }

  /** Lists the assumptions that were made and the requests that could not be honoured, each with its node. */
  get warnings(): Warning[] {
    return this.graph.warnings;
  }

  /** Lists the layers and variables with their sizes, for a table of the model. */
  get summary(): ModelSummary {
    const { state } = this.graph;
    const info = core().modelInfo(state.handle);
    const variables = info.variables.map(({ name, output: id, dtype, shape, isTrainable }) => {
      const output = state.output(id);
      return { name, output, dtype, shape: shapeFromRecord(shape), trainable: isTrainable, layer: output.node.layer };
    });
    const layers = new Map(
      info.layers.map(({ name, output, parent }) => [
        name,
        { name, output: state.output(output), parent, weightCount: 0, frozenCount: 0 },
      ]),
    );
    for (const { layer: name, shape, trainable } of variables) {
      const layer = name === null ? undefined : layers.get(name);
      const count = shape?.reduce((product: number, size) => product * (size ?? 0), 1) ?? 0;
      if (layer) layer[trainable ? "weightCount" : "frozenCount"] += count;
    }
    const unsupported = core().unsupportedNeeded(state.handle);
    return { layers: [...layers.values()], variables, unsupported: unsupported.map((id) => state.node(id)) };
  }

  /** Removes the nodes added since the model was opened and restores its variables, without reading the files again. */
  reset(): void {
    core().resetGraph(this.graph.state.handle);
    this.graph.state.syncAfterRemoval();
    this.graph.state.evictRemovedNodes();
    this.session.rollBack(this.#opened);
  }

  /** Frees the graph and the session. Calling it again does nothing. */
  dispose(): void {
    this.#opened.dispose();
    this.session.dispose();
    this.graph.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
