import { checkArray, checkString } from "../arguments.ts";
import { refuse } from "../errors.ts";
import { comparePaths, folderOf } from "./files.ts";

/** TensorFlow may write one model to a folder in several of these forms. The best comes first. */
const GRAPH_NAMES = [/(^|[/\\])saved_model\.pb$/i, /(^|[/\\])saved_model\.pbtxt$/i, /\.meta$/i, /\.pb$/i, /\.pbtxt$/i];
/** TensorFlow and macOS write these files beside a model. They are named like models, but are not models. */
const NOT_MODELS = /(^|[/\\])(fingerprint\.pb|keras_metadata\.pb|saved_model_debug_info\.pb|\._[^/\\]*)$/i;
const SAVED_MODEL_PARTS = /^(assets(\.extra)?|debug)[/\\]/i;
/** Matches the step number in a checkpoint's name, or the version number in a served model's path. */
const STEP_OR_VERSION = /-\d+(?=\.meta$)|(?<=^|[/\\])\d+(?=[/\\]saved_model\.\w+$)/i;

export function checkPaths(paths: readonly string[]): string[] {
  return checkArray(paths, "the paths")
    .map((path) => checkString(path, "a path"))
    .filter((path) => !NOT_MODELS.test(path))
    .sort(comparePaths);
}

/**
 * Finds the main file of each model among some paths, by name alone. If a model has numbered steps or versions, only
 * the last is listed.
 */
export function findModels(paths: readonly string[]): string[] {
  const rankOf = (path: string) => GRAPH_NAMES.findIndex((name) => name.test(path));
  const graphs = checkPaths(paths).filter((path) => rankOf(path) >= 0);
  const bestRanks = new Map<string, number>();
  for (const path of graphs) bestRanks.set(folderOf(path), Math.min(bestRanks.get(folderOf(path)) ?? 9, rankOf(path)));
  const savedModels = graphs.filter((path) => rankOf(path) <= 1).map(folderOf);
  const isAsset = (path: string) =>
    savedModels.some((folder) => path.startsWith(folder) && SAVED_MODEL_PARTS.test(path.slice(folder.length)));
  const best = graphs.filter((path) => rankOf(path) === bestRanks.get(folderOf(path)) && !isAsset(path));
  const latest = [...new Map(best.map((path) => [path.replace(STEP_OR_VERSION, "0"), path])).values()];
  return [...latest, ...checkPaths(paths).filter((path) => /\.onnx$/i.test(path))].sort(comparePaths);
}

export function refuseSeveralModels(models: readonly string[]): never {
  const listed = models.slice(0, 8).map((path) => `'${path}'`);
  const rest = models.length > listed.length ? ` and ${models.length - listed.length} more` : "";
  refuse(`there are ${models.length} models here: ${listed.join(", ")}${rest}. Say which one to open`);
}
