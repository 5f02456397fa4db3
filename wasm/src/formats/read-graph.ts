import { refuse } from "../errors.ts";
import type { Graph } from "../graph.ts";
import { importGraph } from "../import.ts";
import { decodeGraphDef } from "./containers.ts";
import { readGraphDef } from "./read-graph-def.ts";

/**
 * Opens a TensorFlow GraphDef, MetaGraphDef or SavedModel, binary or text, told apart by content.
 * Nodes that gradscope cannot run are kept; only a run or gradient that needs one is refused.
 */
export function readGraph(file: Uint8Array | ArrayBuffer | string): Graph {
  return importGraph(readGraphDef(decodeGraphDef(bytesOf(file))));
}

function bytesOf(file: unknown): Uint8Array {
  if (typeof file === "string") return new TextEncoder().encode(file);
  if (ArrayBuffer.isView(file)) return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  if (file instanceof ArrayBuffer) return new Uint8Array(file);
  refuse(
    "readGraph takes what a file holds, as a Uint8Array, an ArrayBuffer or text. For a File, await its bytes first.",
  );
}
