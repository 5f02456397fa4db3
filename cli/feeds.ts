import { listDTypes, type Output, readTensor, type Tensor } from "gradscope";
import { Failure, reading } from "./failure.ts";
import { extensionOf, readInput, tensorFormatOf } from "./files.ts";
import type { Names } from "./names.ts";
import { printWarning } from "./terminal.ts";

/** Matches text that looks like a path: it has a slash or a file extension, which no number has. */
const LIKE_A_PATH = /^[^[{]*(\/|\.[a-z]{2}\w*$)/i;
/** Matches a tensor as Python prints it. Such text is not a path, though a variable's name in it may have a slash. */
const PRINTED = /^\s*(<.*>|[\w.]+\(.*\)|np\.(True|False)_)\s*$/s;
const ARRAY_IN_ARCHIVE = /^(.+\.npz):(.+)$/i;

export function readValue(name: string, given: string, type: Pick<Output, "dtype" | "shape">): Tensor {
  const dtype = listDTypes().find(({ name }) => name === type.dtype)?.name;
  const [, value = given, array = name] = ARRAY_IN_ARCHIVE.exec(given) ?? [];
  const format = tensorFormatOf(value);
  const isLikePath = dtype !== "string" && LIKE_A_PATH.test(value) && !PRINTED.test(value);
  const isFile = format !== undefined || extensionOf(value) === "npz" || isLikePath;
  const content = isFile ? readInput(value) : value;
  const source = isFile ? `${value}, the feed for ${name}` : `the feed for ${name}`;
  const onWarning = (message: string) => printWarning(`${source}: ${message}`);
  return reading(source, () => readTensor(content, { format, dtype, shape: type.shape, name: array, onWarning }));
}

/** Reads each `NAME=VALUE` with the dtype and shape of the tensor that it feeds. */
export function readFeeds(feeds: readonly string[], names: Names): Map<Output, Tensor> {
  const values = new Map<Output, Tensor>();
  for (const feed of feeds) {
    const equals = feed.indexOf("=");
    if (equals < 1) throw new Failure("usage", `--feed takes NAME=VALUE, such as x=3 or x=batch.npy, not '${feed}'`);
    const { name, output } = names.find(feed.slice(0, equals), "inputs");
    if (values.has(output)) throw new Failure("usage", `${name} is fed twice; keep one --feed for it`);
    values.set(output, readValue(name, feed.slice(equals + 1), names.typeOf(output)));
  }
  return values;
}
