import type { SignatureDef, TensorInfo } from "../../generated/tensorflow.js";
import { checkArray, checkBytesOrText, checkString } from "../arguments.ts";
import { core } from "../core.ts";
import { GradscopeError } from "../errors.ts";
import { Graph, type GraphOptions } from "../graph.ts";
import type { GraphState, Signature } from "../graph-state.ts";
import type { Output } from "../node.ts";
import { decodeMetaGraphs, type MetaGraphs } from "./decode-meta-graphs.ts";
import { readGraphDef } from "./read-graph-def.ts";
import { readSavedVariables } from "./saved-variables.ts";

type MetaGraph = MetaGraphs[number];

/** Says which of a file's graphs and signatures the user asked for. */
interface Choice {
  tags?: readonly string[] | undefined;
  signature?: string | undefined;
}

/**
 * Opens a TensorFlow GraphDef, MetaGraphDef or SavedModel, binary or text, told apart by content.
 * Nodes that gradscope cannot run are kept; only a run or gradient that needs one is refused.
 */
export function readGraph(file: Uint8Array | ArrayBuffer | string, options?: GraphOptions): Graph {
  return readMetaGraph(checkBytesOrText(file, "the input of readGraph"), {}, options).graph;
}

/** @internal */
export function readMetaGraph(bytes: Uint8Array, choice: Choice, options: GraphOptions | undefined) {
  const all = decodeMetaGraphs(bytes);
  const metaGraph = chooseMetaGraph(all, choice.tags);
  const record = readGraphDef(metaGraph.graphDef, metaGraph.objectGraphDef);
  const graph = new Graph(options);
  const { state } = graph;
  try {
    core().importGraph(state.handle, record);
    state.signatures = readSignatures(state, metaGraph.signatureDef);
    const names = Object.keys(state.signatures);
    const signature = chooseSignature(names, choice.signature);
    const { inputs = {}, outputs = {} } = signature === null ? {} : state.signatures[signature];
    const references = (tensors: Signature["inputs"]) =>
      Object.entries(tensors).map(([key, output]) => [key, state.reference(output, key)] as const);
    core().describeTensorFlowModel(state.handle, {
      inputs: references(inputs),
      outputs: references(outputs),
      ...readSavedVariables(metaGraph),
    });

    const about = Object.values(outputs).at(0)?.node ?? graph.nodes.at(-1);
    const warn = (message: string) => about && core().addWarning(state.handle, [about.id, 0], message);
    if (all.length > 1 && choice.tags === undefined) {
      const taken = formatTags(tagsOf(metaGraph));
      warn(`The file has graphs with the tags ${listTags(all)}. The one with ${taken} was taken; choose with tags`);
    }
    if (names.length > 1 && choice.signature === undefined && signature !== DEFAULT_SIGNATURE) {
      warn(`The file has the signatures ${names.join(", ")}. '${signature}' was taken; choose with signature`);
    }
    state.notifyNodesAdded();
    return { graph, metaGraph, signature, tags: tagsOf(metaGraph) };
  } catch (error) {
    graph.dispose();
    throw error;
  }
}

const DEFAULT_SIGNATURE = "serving_default";

const tagsOf = (metaGraph: MetaGraph): string[] => metaGraph.metaInfoDef?.tags ?? [];
const formatTags = (tags: readonly string[]): string => `[${tags.join(", ")}]`;
const listTags = (all: MetaGraphs): string => all.map((each) => formatTags(tagsOf(each))).join(" and ");

/** Chooses the graph that has the given tags and the fewest other tags. */
function chooseMetaGraph(all: MetaGraphs, given: readonly string[] | undefined): MetaGraph {
  const wanted = checkArray(given ?? ["serve"], "tags").map((tag) => checkString(tag, "a tag"));
  const [best] = all
    .filter((each) => wanted.every((tag) => tagsOf(each).includes(tag)))
    .sort((a, b) => tagsOf(a).length - tagsOf(b).length);
  if (best || given === undefined) return best ?? all[0];
  throw new GradscopeError("NOT_FOUND", `no graph has the tags ${formatTags(wanted)}; the file has ${listTags(all)}`);
}

function chooseSignature(names: string[], given: string | undefined): string | null {
  if (given === undefined) {
    return (
      names.find((name) => name === DEFAULT_SIGNATURE) ??
      names.find((name) => /^(serve|predict)/.test(name)) ??
      names[0] ??
      null
    );
  }
  if (names.includes(checkString(given, "signature"))) return given;
  throw new GradscopeError("NOT_FOUND", `there is no signature '${given}'; the file has ${names.join(", ") || "none"}`);
}

/** Reads the signatures, but skips TensorFlow's own, such as the initialiser, whose names start with `__`. */
function readSignatures(graph: GraphState, signatures: Record<string, SignatureDef>): Record<string, Signature> {
  const entries = sortedEntries(signatures)
    .filter(([name]) => !name.startsWith("__"))
    .map(([name, { inputs, outputs }]) => [
      name,
      { inputs: readSignatureTensors(graph, inputs), outputs: readSignatureTensors(graph, outputs) },
    ]);
  return Object.fromEntries(entries);
}

/** Resolves a signature's inputs or outputs. An entry that is not one tensor, such as a sparse one, is skipped. */
function readSignatureTensors(graph: GraphState, tensors: Record<string, TensorInfo>): Record<string, Output> {
  const entries = sortedEntries(tensors).flatMap(([key, { encoding }]) => {
    const id = encoding.case === "name" && core().findOutput(graph.handle, encoding.value);
    return id ? [[key, graph.output(id)]] : [];
  });
  return Object.fromEntries(entries);
}

/** Sorts a protobuf map by key, since a file may store its entries in any order. */
function sortedEntries<T>(map: Record<string, T>): [string, T][] {
  return Object.entries(map).sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
}
