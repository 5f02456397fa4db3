import { create, fromBinary, merge } from "@bufbuild/protobuf";
import { core } from "../core.ts";
import type { GraphState } from "../graph-state.ts";
import type { NodeWiring } from "../native.ts";
import type { Node, Output } from "../node.ts";
import { findOp } from "../ops.ts";
import type { AttrRecord } from "../records.ts";
import { type AttrValue, type FunctionDef, type GraphDef, type NodeDef, schemaOf } from "./schema.ts";
import { writeAttr, writeFunctionName } from "./write-attr.ts";
import { type Spelling, uniqueNamer, writeFunction } from "./write-function.ts";
import { findObjection, type WriteWarning } from "./write-warnings.ts";

/** The GraphDef version of TensorFlow 2.19, whose ops ours follow. */
const PRODUCER = 2129;

export function writeGraphDef(graph: GraphState): { graphDef: GraphDef; warnings: WriteWarning[] } {
  const extra = core().fileExtra(graph.handle);
  const graphDef = fromBinary(schemaOf("GraphDef"), extra);
  const writer = new NodeWriter(graph, graphDef.library?.function ?? []);
  graphDef.node = writer.writeAll();

  // Old files have no version, and giving them one would change what their nodes mean.
  const isOurs = extra.length === 0 && !writer.hasFileNodes;
  const added = create(schemaOf("GraphDef"), {
    versions: isOurs ? { producer: PRODUCER } : undefined,
    library: writer.functions.length > 0 ? { function: writer.functions } : undefined,
  });
  merge(schemaOf("GraphDef"), graphDef, added);
  return { graphDef, warnings: writer.warnings };
}

class NodeWriter {
  readonly functions: FunctionDef[] = [];
  readonly warnings: WriteWarning[] = [];
  hasFileNodes = false;
  readonly #graph: GraphState;
  readonly #nameFunction: (base: string) => string;

  constructor(graph: GraphState, fileFunctions: readonly FunctionDef[]) {
    this.#graph = graph;
    this.#nameFunction = uniqueNamer(fileFunctions.map(({ signature }) => signature?.name ?? ""));
  }

  /**
   * The core runs a file's older loop or branch as an unlisted While or If, whose results the file's Exit and Merge
   * nodes hand on. A gradient that uses such a result is given the file's node; for anything else, the unlisted node
   * is written too.
   */
  writeAll(): NodeDef[] {
    const nodes = new Set(this.#graph.nodes);
    const handedOn = new Map<Output, Output>();
    const spelling: Spelling = {
      isInBody: false,
      node(node) {
        nodes.add(node);
        return node.name;
      },
      tensor(tensor) {
        const { node, index, name } = handedOn.get(tensor) ?? tensor;
        nodes.add(node);
        return index === 0 ? node.name : name;
      },
    };
    const written: NodeDef[] = [];
    for (const node of nodes) {
      const wiring = this.#wiringOf(node);
      if (!wiring.file) {
        written.push(this.#writeBuilt(node, wiring, spelling));
        continue;
      }
      this.hasFileNodes = true;
      written.push(this.#writeRead(node, ...wiring.file));
      wiring.inputs.forEach((id, i) => {
        const input = this.#graph.output(id);
        if (!nodes.has(input.node)) handedOn.set(input, node.outputAt(i));
      });
    }
    return written;
  }

  #wiringOf(node: Node): NodeWiring {
    return core().nodeWiring(this.#graph.handle, node.id);
  }

  #writeRead(node: Node, input: string[], extra: Uint8Array): NodeDef {
    const rest = fromBinary(schemaOf("NodeDef"), extra);
    const attr = { ...writeAttrs(core().nodeAttrs(this.#graph.handle, node.id)), ...rest.attr };
    return { ...rest, name: node.name, op: node.op, input, device: node.device, attr };
  }

  #writeBuilt(node: Node, wiring: NodeWiring, spelling: Spelling): NodeDef {
    const reason = findObjection(node, wiring, spelling.isInBody);
    if (reason) this.warnings.push({ node: node.name, reason });

    const inputs = wiring.inputs.map((id) => this.#graph.output(id));
    // A body's owner waits for the outside nodes that the body waits for.
    const controls = new Set(wiring.controls.flatMap((id) => spelling.node(this.#graph.node(id)) ?? []));
    const hasEffects = wiring.bodies.some(({ effects }) => effects.length > 0);
    return create(schemaOf("NodeDef"), {
      name: spelling.node(node),
      op: node.op === "PartitionedCall" && hasEffects ? "StatefulPartitionedCall" : node.op,
      input: [...inputs.map(spelling.tensor), ...Array.from(controls, (name) => `^${name}`)],
      device: node.assignedDevice || node.device,
      attr: { ...writeAttrs(completeAttrs(node, spelling)), ...this.#writeBodies(node, wiring) },
    });
  }

  /** Returns the attributes that name the functions. */
  #writeBodies(owner: Node, { inputs, bodies }: NodeWiring): Record<string, AttrValue> {
    const attrs = owner.bodies.map(({ role, nodes }, i) => {
      const body = bodies[i];
      const predicates = role.endsWith("_branch") ? 1 : 0;
      const captures = inputs.slice(predicates + body.params.length);
      const results = role === "body" ? [...body.results, ...captures] : body.results;
      const name = this.#nameFunction(`${owner.name}_${role}`.replace(/\W/g, "_").replace(/^(?![A-Za-z])/, "f"));
      const writeNode = (node: Node, spelling: Spelling) => this.#writeBuilt(node, this.#wiringOf(node), spelling);
      this.functions.push(writeFunction(name, { ...body, owner, nodes, captures, results }, writeNode));
      return [role, writeFunctionName(name)];
    });
    return Object.fromEntries(attrs);
  }
}

function writeAttrs(attrs: Iterable<readonly [string, AttrRecord]>): Record<string, AttrValue> {
  return Object.fromEntries(Array.from(attrs, ([name, record]) => [name, writeAttr(record)]));
}

/** A built node's attributes, with the defaults and whatever else TensorFlow needs spelt out. */
function completeAttrs(node: Node, spelling: Spelling): Map<string, AttrRecord> {
  const attrs = new Map(core().nodeAttrs(node.state.handle, node.id));
  for (const { name, fallback } of findOp(node.op)?.attrs ?? []) {
    if (fallback && !attrs.has(name)) attrs.set(name, fallback);
  }
  // TensorFlow takes all handles with the same shared name, even an empty one, for one variable.
  if (node.op === "VarHandleOp" && !node.attrs.shared_name) {
    attrs.set("shared_name", { kind: "string", value: node.name });
  }
  if (node.bodies.length > 1) {
    attrs.set("output_shapes", { kind: "shapes", value: node.outputs.map((_, i) => node.specAt(i)[1]) });
  }
  // Colocation names nodes of the graph, which a function cannot see.
  if (spelling.isInBody) attrs.delete("_class");
  return attrs;
}
