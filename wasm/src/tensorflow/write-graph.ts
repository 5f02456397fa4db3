import { toBinary } from "@bufbuild/protobuf";
import { toText } from "@bufbuild/protobuf/txtpb";
import { checkOptions, describe } from "../arguments.ts";
import { core } from "../core.ts";
import { refuse } from "../errors.ts";
import { Graph } from "../graph.ts";
import { handleOfSession, type Session } from "../session.ts";
import { schemaOf, tensorflowRegistry } from "./schema.ts";
import { writeGraphDef } from "./write-graph-def.ts";

export interface WriteWarning {
  /** Names the node that the warning is about. */
  node: string;
  reason: string;
}

export interface WriteOptions {
  /** The default, `"binary"`, writes a `.pb` file, and `"text"` writes a `.pbtxt` file. */
  format?: "binary" | "text";
  /** Writes this session's values in the place of the variables, so that the graph runs without a checkpoint. */
  session?: Session;
  /** Is called for each added node that TensorFlow would reject or run differently. The default is `console.warn`. */
  onWarning?: (warning: WriteWarning) => void;
}

/** Writes a graph as a TensorFlow GraphDef, with both the nodes that came from a file and those added since. */
export function writeGraph(graph: Graph, options?: WriteOptions): Uint8Array {
  if (!(graph instanceof Graph)) refuse(`writeGraph takes a Graph, not ${describe(graph)}`);
  const {
    format = "binary",
    session,
    onWarning = warnOnConsole,
  } = checkOptions(options, ["format", "session", "onWarning"], "writeGraph");
  if (format !== "binary" && format !== "text") refuse(`format must be "binary" or "text", not ${describe(format)}`);
  if (typeof onWarning !== "function") refuse(`onWarning must be a function, not ${describe(onWarning)}`);

  const record = core().exportGraph(graph.state.handle, session && handleOfSession(session, graph));
  const graphDef = writeGraphDef(record);
  const warnings = record.warnings.map(([id, reason]) => ({ node: graph.state.node(id).name, reason }));
  for (const warning of warnings) onWarning(warning);
  if (format === "binary") return toBinary(schemaOf("GraphDef"), graphDef);
  const comments = warnings.map(({ node, reason }) => `# ${node}: ${reason}\n`).join("");
  const text = toText(schemaOf("GraphDef"), graphDef, { registry: tensorflowRegistry() });
  return new TextEncoder().encode(comments + text);
}

function warnOnConsole({ node, reason }: WriteWarning): void {
  console.warn(`writeGraph: ${node}: ${reason}`);
}
