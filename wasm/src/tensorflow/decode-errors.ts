/** Builds the error messages for a file that cannot be decoded as a graph. */

import { BinaryReader } from "@bufbuild/protobuf/wire";
import { refuse } from "../errors.ts";
import { explainUnsupportedFormat } from "../model/unsupported-formats.ts";
import { isSortedTable } from "./sorted-table.ts";

export function refuseFile(cause: string): never {
  // A cause that ends in lines of Python already tells the user what to do.
  if (cause.endsWith("\n")) refuse(cause);
  refuse(
    `${cause} Expected a TensorFlow GraphDef, MetaGraphDef or SavedModel, binary or text ` +
      "(.pb, .pbtxt, .meta or saved_model.pb).",
  );
}

/** A SavedModel starts with the first of these protobuf tags, and a GraphDef or MetaGraphDef with the second. */
const FIRST_TAGS: readonly (number | undefined)[] = [0x08, 0x0a];

export function explainBinary(bytes: Uint8Array): string {
  const other = explainUnsupportedFormat(bytes);
  if (other) return other;
  if (["255,254", "254,255"].includes(bytes.subarray(0, 2).join())) return "The file is UTF-16 text; save it as UTF-8.";
  if (isSortedTable(bytes)) {
    return "This is a checkpoint, which has weights but no graph; open the .meta or saved_model.pb that goes with it.";
  }
  if (FIRST_TAGS.includes(bytes[0]) && endsInsideField(bytes)) {
    return `The file seems to be cut short, after ${bytes.length} bytes; copy or download it again.`;
  }
  return "The file is damaged, or of another format, such as a checkpoint's .data, or ONNX, which openModel opens.";
}

export function endsInsideField(bytes: Uint8Array): boolean {
  const reader = new BinaryReader(bytes);
  try {
    while (reader.pos < reader.len) {
      const [field, wireType] = reader.tag();
      reader.skip(wireType, field);
    }
    return false;
  } catch (error) {
    return error instanceof RangeError;
  }
}

export function explainText(text: string, firstWord: string | undefined): string {
  if (firstWord === undefined) return "The file is empty.";
  if (/^\S{1,1000}\.(pb|pbtxt|meta)$/.test(text)) return `'${text}' is a file's name; pass what the file holds.`;
  return `The text starts with '${firstWord.slice(0, 40)}', which no graph does.`;
}
