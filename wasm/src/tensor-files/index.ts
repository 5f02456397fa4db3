/** Tensors to and from .npy, CSV and JSON. */
import { checkBytesOrText, checkOptions, describe } from "../arguments.ts";
import { refuse } from "../errors.ts";
import { type DType, type Shape, shapeFromRecord, shapeToRecord, type Tensor, type TensorLike } from "../tensor.ts";
import { encodeText } from "../text.ts";
import { readCsv, writeCsv } from "./csv.ts";
import { toTensor } from "./elements.ts";
import { readJson, writeJson } from "./json.ts";
import { isNpy, readNpy, writeNpy } from "./npy.ts";

const FORMATS = ["npy", "csv", "json"] as const;
export type TensorFormat = (typeof FORMATS)[number];

export interface ReadTensorOptions {
  /** By default, told from the content. */
  format?: TensorFormat;
  /** Converts to this. By default the file's own, or float32 for numbers that state none. */
  dtype?: DType;
  /** The shape that is expected, which says how a CSV's rows and columns are meant. It is not enforced. */
  shape?: Shape;
}

function checkFormat(format: unknown): TensorFormat {
  const known = FORMATS.find((each) => each === format);
  return known ?? refuse(`a tensor's format must be one of ${FORMATS.join(", ")}, not ${describe(format)}`);
}

function textOf(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes);
  if (text.startsWith("PK\x03\x04")) refuse("this is an archive such as .npz or .xlsx; save one array as .npy or CSV");
  if (text.includes("\0")) refuse("this is UTF-16 or binary; expected .npy, or CSV or JSON saved as UTF-8");
  return text;
}

/** Reads what a file holds, or what someone typed or pasted. */
export function readTensor(file: Uint8Array | ArrayBuffer | string, options?: ReadTensorOptions): Tensor {
  const { format, dtype, shape = null } = checkOptions(options, ["format", "dtype", "shape"], "readTensor");
  const bytes = checkBytesOrText(file, "the input of readTensor");
  if (format === undefined ? isNpy(bytes) : checkFormat(format) === "npy") return readNpy(bytes, dtype);
  const text = textOf(bytes);
  if (!text.trim() && dtype !== "string") refuse("it is empty; expected .npy, CSV or JSON");
  const isJson = format ? format === "json" : /^\s*([[{]|'[^'\n]*'\s*$)/.test(text);
  return isJson ? readJson(text, dtype) : readCsv(text, dtype, shapeFromRecord(shapeToRecord(shape)));
}

export function writeTensor(tensor: TensorLike, options: { format: TensorFormat }): Uint8Array {
  const format = checkFormat(checkOptions(options, ["format"], "writeTensor").format);
  const checked = toTensor(tensor);
  if (format === "npy") return writeNpy(checked);
  return encodeText(format === "csv" ? writeCsv(checked) : writeJson(checked));
}
