/** Finds and opens the model at the path that the user gave. */
import { basename, dirname, join } from "node:path";
import { findModels, GradscopeError, type Model, type OpenOptions, openModel, type Warning } from "gradscope";
import { Failure } from "./failure.ts";
import { isFolder, listFiles, readInput } from "./files.ts";
import { printWarning } from "./terminal.ts";

const MAX_WARNINGS = 5;
const MAX_MODELS_LISTED = 20;
/** A folder is searched this deep, which reaches a served model's weights at `name/1/variables/file`. */
const MODEL_LEVELS = 4;

/** These flags choose which graph, signature and weights to open. */
export interface ModelOptions {
  signature?: string;
  tags?: string[];
  weights?: string | false;
}

/** Holds the paths that may belong to a model, and its main file if the file names identify one. */
interface ModelLocation {
  paths: string[];
  file: string | undefined;
}

/** Lists the files that may hold a model's weights, which lie beside its main file or one folder further down. */
export const filesAround = (file: string): string[] => listFiles(dirname(file), 2);

function locate(path: string): ModelLocation {
  if (!isFolder(path)) {
    const file = join(dirname(path), basename(path));
    return { paths: [file, ...filesAround(file)], file };
  }
  const [atTop, paths] = [listFiles(path, 1), listFiles(path, MODEL_LEVELS)];
  // If the folder itself holds exactly one model, the models in its subfolders are ignored.
  const own = findModels(atTop);
  const models = own.length === 1 ? own : findModels(paths);
  if (models.length === 0) return { paths: atTop, file: undefined };
  if (models.length === 1) return { paths, file: models[0] };
  const listed = models.slice(0, MAX_MODELS_LISTED);
  if (models.length > listed.length) listed.push(`and ${models.length - listed.length} more`);
  throw new Failure("input", `${path} holds ${models.length} models. Which one is meant? Name one of these:`, listed);
}

function locateWeights(path: string): ModelLocation & { file: string } {
  const { paths, file } = locate(path);
  if (file !== undefined) return { paths, file };
  throw new Failure("input", `${path} has no weights; name a model that has some, or a checkpoint's .index`);
}

/** Opens the model in a file or folder, and reads only the files that the model needs. */
export async function openPath(path: string, { signature, tags, weights }: ModelOptions): Promise<Model> {
  const { paths, file } = locate(path);
  const other = typeof weights === "string" ? locateWeights(weights) : undefined;
  const options: OpenOptions = {
    ...(file !== undefined && { file }),
    ...(signature !== undefined && { signature }),
    ...(tags && { tags }),
    ...(weights !== undefined && { weights: other?.file ?? false }),
  };
  const files = [...paths, ...(other?.paths ?? [])].map((each) => [each, () => readInput(each)] as const);
  try {
    return await openModel(files, options);
  } catch (error) {
    if (!(error instanceof GradscopeError)) throw error;
    // The error for another framework's file ends with indented lines of Python that export the model.
    const [, message = error.message, code = ""] = /^(.*:)\n\n((?: {4}.*\n)+)$/.exec(error.message) ?? [];
    const place = file === undefined && !message.startsWith(join(path)) ? `${path}: ` : "";
    throw new Failure("input", place + withFlags(message), code.match(/\S.*/g) ?? []);
  }
}

/** Rewrites a message of the module so that it names command-line flags instead of JavaScript options. */
const withFlags = (message: string): string =>
  message
    .replace(/choose with (tags|signature)$/, "choose with --$1")
    .replace(/Say which has its weights$/, "$&, with --weights")
    .replace(/an \.index file and its \.data files$/, "$&: put them beside it, or use --weights");

export function printGraphWarnings(warnings: readonly Warning[]): void {
  for (const { node, message } of warnings.slice(0, MAX_WARNINGS)) {
    printWarning(`${node.outputs.at(0)?.authorName ?? node.name}: ${withFlags(message)}`);
  }
  if (warnings.length > MAX_WARNINGS) printWarning(`and ${warnings.length - MAX_WARNINGS} more like these`);
}
