import { checkOptions, checkString, prefixError } from "../arguments.ts";
import { init } from "../core.ts";
import { refuse } from "../errors.ts";
import { onnx } from "../onnx/format.ts";
import { Session } from "../session.ts";
import { tensorflow } from "../tensorflow/format.ts";
import { FileSet, type ModelFiles } from "./files.ts";
import { checkPaths, findModels, refuseSeveralModels } from "./find-models.ts";
import type { Format, OpenOptions, ReadModel } from "./format.ts";
import { Model } from "./model.ts";
import { explainUnsupportedFormat } from "./unsupported-formats.ts";

const FORMATS: readonly Format[] = [tensorflow, onnx];

const OPTIONS = ["file", "signature", "tags", "weights", "optimize", "maxIterations", "inferShapes", "onNode"];

/** Opens a TensorFlow or ONNX model with its weights. The format is detected from the content. */
export async function openModel(files: ModelFiles, options?: OpenOptions): Promise<Model> {
  const given = checkOptions(options, OPTIONS, "openModel");
  const fileSet = new FileSet(files);
  await init();
  const path = given.file === undefined ? chooseMainFile(fileSet) : checkString(given.file, "file");
  const bytes = fileSet.read(path);
  const format = FORMATS.find((each) => each.recognises(bytes)) ?? refuseOrGuessFormat(path, bytes);
  let read: ReadModel;
  try {
    read = await format.read(fileSet, path, given);
  } catch (error) {
    throw prefixError(error, path);
  }
  let session: Session | undefined;
  try {
    const { optimize = true, maxIterations } = given;
    session = new Session(read.graph, { optimize, ...(maxIterations !== undefined && { maxIterations }) });
    read.prepare(session);
    return new Model(read, session, format.name, [...fileSet.used]);
  } catch (error) {
    session?.dispose();
    read.graph.dispose();
    throw error;
  }
}

function refuseOrGuessFormat(path: string, bytes: Uint8Array): Format {
  const explanation = explainUnsupportedFormat(bytes);
  if (explanation) refuse(`${path}: ${explanation}`);
  return FORMATS.find(({ ending }) => ending.test(path)) ?? tensorflow;
}

function chooseMainFile(files: FileSet): string {
  const paths = checkPaths(files.paths);
  if (paths.length === 1) return paths[0];
  const named = findModels(paths);
  const isModel = (path: string) => FORMATS.some((format) => format.recognises(files.peek(path)));
  const models =
    named.length > 0 ? named : paths.filter((path) => !/\.(index|data(-\d+-of-\d+)?)$/i.test(path) && isModel(path));
  if (models.length > 1) refuseSeveralModels(models);
  if (models.length === 1) return models[0];

  for (const path of paths) {
    const explanation = explainUnsupportedFormat(files.peek(path));
    if (explanation) refuse(`${path}: ${explanation}`);
  }
  return refuse(
    `${paths.length === 0 ? "no files were given" : "none of the files is a model"}; ` +
      "expected an .onnx file, a SavedModel's saved_model.pb, a .meta beside its checkpoint, a .pb or a .pbtxt",
  );
}
