import type { Graph, GraphOptions } from "../graph.ts";
import type { Session, SessionOptions } from "../session.ts";
import type { FileSet } from "./files.ts";

export interface OpenOptions extends SessionOptions, GraphOptions {
  /** Gives the path of the model's main file. It is needed if the files hold several models. */
  file?: string;
  /**
   * Names the SavedModel signature that gives the inputs and outputs. The default is `serving_default`, if it exists.
   */
  signature?: string;
  /** Chooses one of a SavedModel's graphs by its tags. By default, a graph with the tag `serve` is preferred. */
  tags?: readonly string[];
  /**
   * Loads other weights than those beside the graph. Give the path of a checkpoint's `.index` or of another model's
   * main file, or `false` to load no checkpoint.
   */
  weights?: string | false;
}

/** Holds the graph that a format has read, with the signature and tags that were chosen from its file. */
export interface ReadModel {
  graph: Graph;
  signature: string | null;
  tags: readonly string[];
  /** Gives a new session the weights, and whatever else it needs before its first run. */
  prepare(session: Session): void;
}

/** Describes a file format that `openModel` reads. */
export interface Format {
  name: "tensorflow" | "onnx";
  /** Returns whether a file starts like one of this format, even if the file is cut short or damaged. */
  recognises(bytes: Uint8Array): boolean;
  /** Matches the format's file extensions. They only choose which reader reports on a file that none recognises. */
  ending: RegExp;
  read(files: FileSet, path: string, options: OpenOptions): ReadModel | Promise<ReadModel>;
}
