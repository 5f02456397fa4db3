/** Lets `openModel` read ONNX files. */

import { withErrorPrefix } from "../arguments.ts";
import { core } from "../core.ts";
import { GradscopeError, refuse } from "../errors.ts";
import { Graph } from "../graph.ts";
import { type FileSet, folderOf } from "../model/files.ts";
import type { Format } from "../model/format.ts";
import type { Session } from "../session.ts";
import { readModel } from "./read-model.ts";

/** Every writer starts an ONNX file with its version. These are the protobuf tags of the fields that can follow. */
const SECOND_TAGS: readonly (number | undefined)[] = [0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42, 0x72];

export const onnx: Format = {
  name: "onnx",
  // Version 1 is not accepted, because a SavedModel starts with the same bytes and exporters do not write it.
  recognises: (bytes) => bytes[0] === 0x08 && bytes[1] >= 2 && bytes[1] < 0x80 && SECOND_TAGS.includes(bytes[2]),
  ending: /\.onnx$/i,

  async read(files, path, { signature, tags, weights, inferShapes, onNode }) {
    if (signature !== undefined || tags !== undefined) refuse("an ONNX file has no signatures or tags to choose from");
    if (typeof weights === "string")
      refuse("an ONNX file has its own weights; to change them, use session.setVariables");
    if (inferShapes === false)
      refuse("an ONNX file cannot be opened without inferShapes, since its ops need their ranks");
    const record = readModel(files.read(path), (location) => readDataFile(files, path, location));
    const graph = new Graph(onNode && { onNode });
    const prepare = (session: Session) => {
      withErrorPrefix(path, () => core().importOnnx(session.handle, record));
      graph.state.notifyNodesAdded();
    };
    return { graph, signature: null, tags: [], prepare };
  },
};

/** Reads a file of external weights. `location` is relative to the model, and must match a file that was given. */
function readDataFile(files: FileSet, model: string, location: string): Uint8Array {
  const normalised = (path: string) => path.replaceAll("\\", "/").replace(/(^|\/)(\.\/)+/g, "$1");
  const wanted = normalised(folderOf(model) + location);
  const found = files.find((path) => normalised(path) === wanted, wanted);
  if (found !== undefined) return files.read(found);
  throw new GradscopeError(
    "NOT_FOUND",
    `its weights are in '${location}', which is not among the files given; open the two together`,
  );
}

/** Lists the ONNX ops that gradscope can import. An op outside ONNX's own domain has its domain as a prefix. */
export function listOnnxOps(): string[] {
  return core().listOnnxOps();
}
