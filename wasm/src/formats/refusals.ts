/** Says what a file is, once it has turned out not to be a graph. */

import { BinaryReader } from "@bufbuild/protobuf/wire";
import { refuse } from "../errors.ts";
import { isSortedTable } from "./sorted-table.ts";

export function refuseFile(cause: string): never {
  refuse(
    `${cause} Expected a TensorFlow GraphDef, MetaGraphDef or SavedModel, binary or text ` +
      "(.pb, .pbtxt, .meta or saved_model.pb).",
  );
}

const EXPORT_FROM_KERAS = "load it in Keras, call model.export(folder), and open the saved_model.pb there";

const MAGIC_NUMBERS: readonly { offset: number; magic: string; cause: string }[] = [
  { offset: 0, magic: "\x89HDF", cause: `This is an HDF5 file; ${EXPORT_FROM_KERAS}.` },
  {
    offset: 0,
    magic: "PK\x03\x04",
    cause: `This is a zip archive; unpack it or, if it is .keras, ${EXPORT_FROM_KERAS}.`,
  },
  { offset: 0, magic: "\x1f\x8b", cause: "This is a gzip file; unpack it first." },
  { offset: 4, magic: "TFL3", cause: "This is a TensorFlow Lite model; open the model that it was converted from." },
  { offset: 0, magic: "\xff\xfe", cause: "The file is UTF-16 text; save it as UTF-8." },
  { offset: 0, magic: "\xfe\xff", cause: "The file is UTF-16 text; save it as UTF-8." },
];

/** The tags with which TensorFlow's writers begin a SavedModel, and a GraphDef or MetaGraphDef. */
const FIRST_TAGS: readonly (number | undefined)[] = [0x08, 0x0a];

export function explainBinary(bytes: Uint8Array): string {
  const head = String.fromCharCode(...bytes.subarray(0, 8));
  const known = MAGIC_NUMBERS.find(({ offset, magic }) => head.startsWith(magic, offset));
  if (known) return known.cause;
  if (isSortedTable(bytes)) {
    return "This is a checkpoint, which has weights but no graph; open the .meta or saved_model.pb that goes with it.";
  }
  if (FIRST_TAGS.includes(bytes[0]) && endsInsideField(bytes)) {
    return `The file seems to be cut short, after ${bytes.length} bytes; copy or download it again.`;
  }
  return "The file is damaged, or of another format, such as ONNX or a checkpoint's .data.";
}

function endsInsideField(bytes: Uint8Array): boolean {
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
