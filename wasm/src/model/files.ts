/** Holds the files that a model is opened from, and records which of them were used. */
import { checkBytesOrText, checkString, describe, isPlainObject } from "../arguments.ts";
import { GradscopeError, refuse } from "../errors.ts";

type Content = Uint8Array | ArrayBuffer | string;

/** Maps relative paths to file contents. A content may be a function, which is called only if the file is needed. */
export type ModelFiles =
  Readonly<Record<string, Content | (() => Content)>> | Iterable<readonly [string, Content | (() => Content)]>;

export const comparePaths = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });
export const folderOf = (path: string): string => path.replace(/[^/\\]*$/, "");

export class FileSet {
  /** The paths are sorted, with the numbers in them compared by value. */
  readonly paths: readonly string[];
  /** Holds the paths of the files that have been read, in the order of first use. */
  readonly used = new Set<string>();
  readonly #contents: Map<string, unknown>;

  constructor(files: ModelFiles) {
    const isBytes = ArrayBuffer.isView(files) || files instanceof ArrayBuffer;
    if (typeof files !== "object" || files === null || isBytes) {
      refuse(`openModel takes files by their paths, as in { "model.onnx": bytes }, not ${describe(files)}`);
    }
    const entries = isPlainObject(files) ? Object.entries(files) : Array.from(files as Iterable<unknown>);
    this.#contents = new Map(
      entries.map((entry) => {
        if (!Array.isArray(entry)) refuse(`each file must be a [path, content] pair, not ${describe(entry)}`);
        return [checkString(entry[0], "a file's path"), entry[1]];
      }),
    );
    this.paths = [...this.#contents.keys()].sort(comparePaths);
  }

  /** Finds a path that passes `test`. Trying `likely` first saves a search for each tensor of a large model. */
  find(test: (path: string) => boolean, likely: string): string | undefined {
    return this.#contents.has(likely) ? likely : this.paths.find(test);
  }

  read(path: string): Uint8Array {
    const bytes = this.peek(path);
    this.used.add(path);
    return bytes;
  }

  /** Reads a file without counting it as a part of the model. */
  peek(path: string): Uint8Array {
    if (!this.#contents.has(path)) throw new GradscopeError("NOT_FOUND", `'${path}' is not among the files given`);
    const content = this.#contents.get(path);
    const bytes = checkBytesOrText(typeof content === "function" ? content() : content, `'${path}'`);
    this.#contents.set(path, bytes);
    return bytes;
  }
}
