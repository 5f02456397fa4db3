/** Reads and writes tensors as .npy, CSV and JSON. It also reads .npz files and the arrays that Python prints. */
import { checkBytesOrText, checkOptions, checkString, describe } from "../arguments.ts";
import { refuse } from "../errors.ts";
import { type DType, type Shape, shapeFromRecord, shapeToRecord, type Tensor, type TensorLike } from "../tensor.ts";
import { decodeText, encodeText, refuseLongText } from "../text.ts";
import { readCsv, writeCsv } from "./csv.ts";
import { toTensor } from "./elements.ts";
import { readJsonObject, writeJson } from "./json.ts";
import { readNestedArray, startsWithNestedArray } from "./nested-arrays.ts";
import { isNpy, readNpy, writeNpy } from "./npy.ts";
import { extractArray, isZip } from "./npz.ts";

const FORMATS = ["npy", "csv", "json"] as const;
export type TensorFormat = (typeof FORMATS)[number];

export interface ReadTensorOptions {
  /** By default, the format is detected from the content. */
  format?: TensorFormat;
  /** The tensor is converted to this dtype. The default is the file's own, or float32 if the file states none. */
  dtype?: DType;
  /** The expected shape says how to interpret a CSV's rows and columns. It is not enforced. */
  shape?: Shape;
  /** Names the array to take from a .npz file that holds several. */
  name?: string;
  /** Is called with warnings about a CSV, such as which lines were skipped. The default is `console.warn`. */
  onWarning?: (message: string) => void;
}

function checkFormat(format: unknown): TensorFormat {
  const known = FORMATS.find((each) => each === format);
  return known ?? refuse(`a tensor's format must be one of ${FORMATS.join(", ")}, not ${describe(format)}`);
}

function withoutByteOrderMark(bytes: Uint8Array): Uint8Array {
  return bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
}

/** Reads a tensor from the contents of a .npy, .npz, CSV or JSON file, or from text that someone typed or pasted. */
export function readTensor(file: Uint8Array | ArrayBuffer | string, options?: ReadTensorOptions): Tensor {
  const known = ["format", "dtype", "shape", "name", "onWarning"];
  const { format, dtype, shape = null, name, onWarning = console.warn } = checkOptions(options, known, "readTensor");
  if (format !== undefined) checkFormat(format);
  if (dtype !== undefined) checkString(dtype, "dtype");
  if (name !== undefined) checkString(name, "name");
  if (typeof onWarning !== "function") refuse(`onWarning must be a function, not ${describe(onWarning)}`);
  const whole = checkBytesOrText(file, "the input of readTensor");
  if (isZip(whole)) return readNpy(extractArray(whole, name), dtype);
  if (format === undefined ? isNpy(whole) : format === "npy") return readNpy(whole, dtype);

  const bytes = withoutByteOrderMark(whole);
  if (bytes.includes(0)) refuse("this is UTF-16 or binary; expected .npy, .npz, or CSV or JSON saved as UTF-8");
  const first = bytes.findIndex((byte) => byte > 0x20);
  if (first < 0 && dtype !== "string") refuse("it is empty; expected .npy, .npz, CSV or JSON");
  const start = decodeText(bytes.subarray(first, first + 2 ** 16));
  if (format !== "csv" && start.startsWith("{")) return readJsonObject(decodeText(bytes), dtype);
  if (format ? format === "json" : startsWithNestedArray(start, dtype))
    return readNestedArray(decodeText(bytes), dtype);
  return readCsv(bytes, dtype, shapeFromRecord(shapeToRecord(shape)), onWarning);
}

/** Returns the contents of a .npy, CSV or JSON file that holds the tensor. */
export function writeTensor(tensor: TensorLike, options: { format: TensorFormat }): Uint8Array {
  const format = checkFormat(checkOptions(options, ["format"], "writeTensor").format);
  const checked = toTensor(tensor);
  if (format === "npy") return writeNpy(checked);
  try {
    return encodeText(format === "csv" ? writeCsv(checked) : writeJson(checked));
  } catch (error) {
    if (error instanceof RangeError) refuseLongText(`this tensor as ${format}`, "write it as .npy");
    throw error;
  }
}
