// Holds the files that scripts can load, and the models opened from them. A model stays open from one edit to the next.

import { type Model, type Node, type OpenOptions, openModel } from "gradscope";
import { MAX_MEGABYTES, TOO_LARGE } from "../limits";
import type { Files } from "../protocol";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** Holds the arguments of one call of `load`. */
export interface LoadRequest {
  files: Files;
  file: string;
  options: OpenOptions | undefined;
}

/** Holds an open model, or the error from opening its file. */
export interface CachedModel {
  wanted: LoadRequest;
  model?: Model;
  loadError?: unknown;
  /** This is the sketch whose nodes are currently on the model's graph. */
  user?: { noteNode(node: Node): void };
}

const keyOf = ({ file, options }: LoadRequest) => JSON.stringify([file, options ?? {}]);

export class ModelCache {
  files: Files = new Map();
  /** The most recently requested model comes last. */
  readonly #opened = new Set<CachedModel>();

  find(wanted: LoadRequest): CachedModel | undefined {
    const key = keyOf(wanted);
    const found = [...this.#opened].find((each) => each.wanted.files === wanted.files && keyOf(each.wanted) === key);
    if (found && this.#opened.delete(found)) this.#opened.add(found);
    return found;
  }

  async open(wanted: LoadRequest): Promise<void> {
    const opened: CachedModel = { wanted };
    const onNode = (node: Node) => opened.user?.noteNode(node);
    try {
      opened.model = await openModel(wanted.files, { ...wanted.options, file: wanted.file, onNode });
    } catch (error) {
      opened.loadError = error;
    }
    this.#opened.add(opened);
  }

  /** Opens the model among the blobs, reading only the blobs that it needs. Their contents replace `files`. */
  async read(blobs: ReadonlyMap<string, Blob>, file: string | undefined): Promise<Files> {
    const contents = new Map<string, Uint8Array>();
    let total = 0;
    const reader = (path: string, blob: Blob) => () => {
      total += blob.size;
      if (total > MAX_MEGABYTES * 2 ** 20) throw new Error(TOO_LARGE);
      const bytes = new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob));
      contents.set(path, bytes);
      return bytes;
    };
    let opened: CachedModel | undefined;
    const model = await openModel(
      Array.from(blobs, ([path, blob]) => [path, reader(path, blob)] as const),
      { ...(file !== undefined && { file }), onNode: (node) => opened?.user?.noteNode(node) },
    );
    this.files = new Map(model.files.map((path) => [path, contents.get(path) ?? new Uint8Array()]));
    contents.clear();
    opened = { wanted: { files: this.files, file: model.files[0] ?? "", options: undefined }, model };
    this.#opened.add(opened);
    return this.files;
  }

  close(opened: CachedModel): void {
    opened.model?.dispose();
    this.#opened.delete(opened);
  }

  /**
   * Closes every model except the one shown and the last one requested from the current files, even by a failed script.
   */
  closeUnused(shown: CachedModel | undefined): void {
    const last = [...this.#opened].findLast(({ wanted }) => wanted.files === this.files);
    for (const opened of this.#opened) if (opened !== shown && opened !== last) this.close(opened);
  }
}
