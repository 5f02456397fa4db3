/** Lets `openModel` read TensorFlow's files. It loads the graph and its checkpoint, and runs the init op. */

import type { MetaGraphDef } from "../../generated/tensorflow.js";
import { checkString, withErrorPrefix } from "../arguments.ts";
import { core } from "../core.ts";
import { GradscopeError, refuse } from "../errors.ts";
import type { Graph } from "../graph.ts";
import type { FileSet } from "../model/files.ts";
import { checkPaths } from "../model/find-models.ts";
import type { Format, OpenOptions } from "../model/format.ts";
import type { Session } from "../session.ts";
import { startsLikeGraph } from "./decode-meta-graphs.ts";
import { checkpointsBeside, ownCheckpoint, shardsOf } from "./locate-model.ts";
import { readMetaGraph } from "./read-graph.ts";

const INIT_SIGNATURE = "__saved_model_init_op";

export const tensorflow: Format = {
  name: "tensorflow",
  recognises: startsLikeGraph,
  ending: /\.(pb|pbtxt|meta)$/i,

  read(files, path, options) {
    const { inferShapes = true, onNode } = options;
    const { graph, metaGraph, signature, tags } = readMetaGraph(files.read(path), options, {
      inferShapes,
      ...(onNode && { onNode }),
    });
    const restoreOp = nodeIn(graph, metaGraph.saverDef?.restoreOpName);
    const initOp = nodeIn(graph, initOpOf(metaGraph));
    const prepare = (session: Session) => {
      const hasWeights = options.weights !== false && loadWeights({ files, path, graph, session, restoreOp }, options);
      if (!hasWeights && options.weights !== false) core().useInitialValues(session.handle);
      if (initOp !== undefined && options.weights !== false) core().runInitOp(session.handle, initOp);
    };
    return { graph, signature, tags, prepare };
  },
};

/** Returns the name of the node that gives a tensor, or undefined if the graph has no such node. */
function nodeIn(graph: Graph, tensor: string | undefined): string | undefined {
  const name = tensor?.replace(/:\d+$/, "");
  return graph.nodes.some((node) => node.name === name) ? name : undefined;
}

function initOpOf({ signatureDef, collectionDef }: MetaGraphDef): string | undefined {
  const declared = signatureDef[INIT_SIGNATURE]?.outputs[INIT_SIGNATURE]?.encoding;
  if (declared?.case === "name") return declared.value;
  const listed = (collectionDef.saved_model_main_op ?? collectionDef.legacy_init_op)?.kind;
  return listed?.case === "nodeList" ? listed.value.value[0] : undefined;
}

/** The `weights` option names a checkpoint's index, or the main file of the model whose checkpoint is meant. */
function indexNamedBy(path: string, paths: readonly string[]): string {
  const index = /\.index$/i.test(path) ? path : ownCheckpoint(paths, path);
  if (index) return index;
  throw new GradscopeError(
    "NOT_FOUND",
    `'${path}' has no weights; name a model that has some, or a checkpoint's .index`,
  );
}

interface RestoreContext {
  files: FileSet;
  path: string;
  graph: Graph;
  session: Session;
  restoreOp: string | undefined;
}

/** Returns whether there was a checkpoint to load. */
function loadWeights({ files, path, graph, session, restoreOp }: RestoreContext, options: OpenOptions): boolean {
  const paths = checkPaths(files.paths);
  const restore = (index: string) => {
    const parts = [index, ...shardsOf(paths, index)];
    const [indexBytes, ...shards] = parts.map((part) => files.peek(part));
    withErrorPrefix(index, () => session.restore({ index: indexBytes, shards, ...(restoreOp && { restoreOp }) }));
    for (const part of parts) files.used.add(part);
    return true;
  };
  if (options.weights !== undefined) return restore(indexNamedBy(checkString(options.weights, "weights"), paths));
  const variable = graph.nodes.find((node) => node.kind === "variable");
  if (!variable) return false;
  const own = ownCheckpoint(paths, path);
  if (own) return restore(own);

  const others = checkpointsBeside(paths, path);
  if (others.length > 1) {
    refuse(`${others.length} checkpoints lie beside '${path}': ${others.join(", ")}. Say which has its weights`);
  }
  try {
    return others.length === 1 && restore(others[0]);
  } catch (error) {
    // Nothing says that this checkpoint is the graph's, so the graph opens without it.
    if (!(error instanceof GradscopeError)) throw error;
    core().addWarning(
      graph.state.handle,
      [variable.id, 0],
      `A checkpoint beside the graph was not loaded. ${error.message}`,
    );
    return false;
  }
}
