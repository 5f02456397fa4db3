import { core } from "./core.ts";
import { Graph } from "./graph.ts";
import type { GraphRecord } from "./records.ts";

/** Makes a graph of what a file format has read. */
export function importGraph(record: GraphRecord): Graph {
  const graph = new Graph();
  try {
    core().importGraph(graph.state.handle, record);
  } catch (error) {
    graph.dispose();
    throw error;
  }
  graph.state.grew();
  return graph;
}
