import { checkString } from "../arguments.ts";
import { GradscopeError, refuse } from "../errors.ts";
import { folderOf } from "../model/files.ts";
import { checkPaths, findModels, refuseSeveralModels } from "../model/find-models.ts";

export interface ModelPaths {
  /** Pass the contents of this file to `readGraph`. */
  graph: string;
  /** Pass the contents of these files to `session.restore`. It is null if no weights lie beside the graph. */
  checkpoint: { index: string; shards: string[] } | null;
}

/**
 * Picks a graph and its checkpoint out of a list of paths, such as those of a folder. Pass `graph` to choose among
 * several graphs. If a model has numbered steps or versions, the last is taken.
 */
export function locateModel(paths: readonly string[], graph?: string): ModelPaths {
  const sorted = checkPaths(paths);
  const chosen = graph === undefined ? chooseGraph(sorted) : checkString(graph, "the graph's path");
  const index = ownCheckpoint(sorted, chosen);
  return { graph: chosen, checkpoint: index ? { index, shards: shardsOf(sorted, index) } : null };
}

function chooseGraph(paths: string[]): string {
  const models = paths.length === 1 ? paths : findModels(paths);
  if (models.length > 1) refuseSeveralModels(models);
  return (
    models[0] ??
    refuse("none of the files is a graph; expected a saved_model.pb, a .meta beside its checkpoint, a .pb or a .pbtxt")
  );
}

export function shardsOf(paths: readonly string[], index: string): string[] {
  const prefix = index.replace(/index$/i, "data-");
  const shards = paths.filter((path) => path.startsWith(prefix) && /^\d+-of-\d+$/.test(path.slice(prefix.length)));
  if (shards.length > 0) return shards;
  throw new GradscopeError("NOT_FOUND", `'${index}' has no '${prefix}00000-of-…' beside it, where the weights are`);
}

/** Finds the `.index` file of the checkpoint that is named after a graph's file. `paths` must be sorted. */
export function ownCheckpoint(paths: readonly string[], graph: string): string | undefined {
  const folder = folderOf(graph);
  const indexes = paths.filter((path) => path.startsWith(folder) && /\.index$/i.test(path));
  if (/saved_model\.\w+$/i.test(graph)) {
    return indexes.find((path) => /^(variables[/\\])?variables\.index$/i.test(path.slice(folder.length)));
  }
  const stem = graph.replace(/\.(meta|pb|pbtxt)$/i, "");
  const endingOf = (path: string) => (path.startsWith(stem) ? path.slice(stem.length) : "");
  // A saver may write its graph once, and its weights at every step.
  return (
    indexes.find((path) => /^(\.ckpt)?\.index$/i.test(endingOf(path))) ??
    indexes.findLast((path) => /^(\.ckpt)?-\d+\.index$/i.test(endingOf(path)))
  );
}

/** Lists the `.index` files in a graph's folder and its `variables` subfolder. Only the last numbered step is kept. */
export function checkpointsBeside(paths: readonly string[], graph: string): string[] {
  const folder = folderOf(graph);
  const indexes = paths.filter(
    (path) => path.startsWith(folder) && /^(variables[/\\])?[^/\\]+\.index$/i.test(path.slice(folder.length)),
  );
  return [...new Map(indexes.map((path) => [path.replace(/-\d+\.index$/i, ""), path])).values()];
}
