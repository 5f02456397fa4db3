import { checkArray, checkString } from "../arguments.ts";
import { GradscopeError, refuse } from "../errors.ts";

export interface ModelPaths {
  /** For `readGraph`. */
  graph: string;
  /** For `session.restore`; null if no weights lie beside the graph. */
  checkpoint: { index: string; shards: string[] } | null;
}

/** Best first. */
const GRAPH_NAMES = [/(^|[/\\])saved_model\.pb$/i, /(^|[/\\])saved_model\.pbtxt$/i, /\.meta$/i, /\.pb$/i, /\.pbtxt$/i];
/** What TensorFlow and macOS write beside a model, under names like a graph's. */
const NOT_GRAPHS = /(^|[/\\])(fingerprint\.pb|keras_metadata\.pb|saved_model_debug_info\.pb|\._[^/\\]*)$/i;

const inOrder = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });
const folderOf = (path: string): string => path.replace(/[^/\\]*$/, "");

/**
 * Picks a graph and its checkpoint out of the paths of some files, such as all those in a folder.
 * `graph` settles which graph is meant. Of one model's numbered steps or versions, the last is taken.
 */
export function locateModel(paths: readonly string[], graph?: string): ModelPaths {
  const sorted = checkArray(paths, "the paths")
    .map((path) => checkString(path, "a path"))
    .filter((path) => !NOT_GRAPHS.test(path))
    .sort(inOrder);
  const chosen = graph === undefined ? chooseGraph(sorted) : checkString(graph, "the graph's path");
  const index = findIndex(sorted, chosen);
  if (!index) return { graph: chosen, checkpoint: null };

  const prefix = index.replace(/index$/i, "data-");
  const shards = sorted.filter((path) => path.startsWith(prefix) && /^\d+-of-\d+$/.test(path.slice(prefix.length)));
  if (shards.length > 0) return { graph: chosen, checkpoint: { index, shards } };
  throw new GradscopeError("NOT_FOUND", `'${index}' has no '${prefix}00000-of-…' beside it, where the weights are`);
}

function chooseGraph(paths: string[]): string {
  const candidates = GRAPH_NAMES.map((name) => paths.filter((path) => name.test(path))).find(({ length }) => length);
  if (!candidates) {
    if (paths.length === 1) return paths[0];
    refuse("none of the files is a graph; expected a saved_model.pb, a .meta beside its checkpoint, a .pb or a .pbtxt");
  }
  if (new Set(candidates.map((path) => path.replace(/\d+/g, "0"))).size > 1) {
    refuse(`there are ${candidates.length} graphs, such as '${candidates[0]}' and '${candidates[1]}'; open just one`);
  }
  return candidates[candidates.length - 1];
}

function findIndex(paths: string[], graph: string): string | undefined {
  const folder = folderOf(graph);
  const stem = graph.replace(/\.meta$/i, "");
  const indexes = paths.filter((path) => path.startsWith(folder) && /\.index$/i.test(path));
  if (/saved_model\.\w+$/i.test(graph)) {
    return indexes.find((path) => /^(variables[/\\])?variables\.index$/i.test(path.slice(folder.length)));
  }
  if (stem === graph) return undefined;
  // A saver may write its graph once, and its weights at every step.
  const isOfStep = (path: string) => path.startsWith(stem) && /^-\d+\.index$/i.test(path.slice(stem.length));
  return indexes.find((path) => path.slice(0, -".index".length) === stem) ?? indexes.findLast(isOfStep);
}
