import { toBinary } from "@bufbuild/protobuf";
import { GradscopeError } from "../errors.ts";
import type { FunctionRecord, GraphRecord, NodeRecord } from "../records.ts";
import { losesDetail, readAttr } from "./read-attr.ts";
import { type FunctionDef, type GraphDef, type NodeDef, schemaOf } from "./schema.ts";

const MOST_REPEATED_ELEMENTS = 2 ** 27;

/** Each `extra` is the message itself, less what the record holds, so merging the two gives it back whole. */
export function readGraphDef(graph: GraphDef): GraphRecord {
  const nodes = graph.node.map(readNode);
  const functions = graph.library?.function.map(readFunction) ?? [];
  checkExpansion([...nodes, ...functions.flatMap((each) => each.nodes)]);
  const extra = toBinary(schemaOf("GraphDef"), { ...graph, node: [] });
  return { nodes, functions, producer: graph.versions?.producer ?? 0, extra };
}

/** A few bytes can declare a huge constant, or thousands. Refuses them before any takes memory. */
function checkExpansion(nodes: readonly NodeRecord[]): void {
  let repeated = 0;
  for (const { name, attrs } of nodes) {
    for (const [, { kind, value }] of attrs) {
      if (kind === "tensor") repeated += value.shape.reduce((product, size) => product * size, 1) - value.data.length;
    }
    if (repeated <= MOST_REPEATED_ELEMENTS) continue;
    const message =
      `${name}: up to this node, the file's constants declare ${repeated} elements that it does not spell out; ` +
      `the limit is ${MOST_REPEATED_ELEMENTS}. Make large uniform tensors with Fill.`;
    throw new GradscopeError("RESOURCE_EXHAUSTED", message, { node: name });
  }
}

function readFunction({ signature, nodeDef, ret, controlRet }: FunctionDef): FunctionRecord {
  return {
    name: signature?.name ?? "",
    params: signature?.inputArg.map(({ name }) => name) ?? [],
    nodes: nodeDef.map(readNode),
    results: signature?.outputArg.map(({ name, type }) => ({ name, dtype: type, source: ret[name] ?? "" })) ?? [],
    effects: Object.values(controlRet),
  };
}

function readNode(node: NodeDef): NodeRecord {
  const attrs = Object.entries(node.attr);
  const verbatim = Object.fromEntries(attrs.filter(([, attr]) => losesDetail(attr)));
  return {
    name: node.name,
    op: node.op,
    inputs: node.input,
    device: node.device,
    attrs: attrs.map(([name, attr]) => [name, readAttr(attr)]),
    extra: toBinary(schemaOf("NodeDef"), { ...node, name: "", op: "", input: [], device: "", attr: verbatim }),
  };
}
