import { toBinary } from "@bufbuild/protobuf";
import type { FunctionRecord, GraphRecord, NodeRecord } from "../records.ts";
import { losesDetail, readAttr } from "./read-attr.ts";
import { type FunctionDef, type GraphDef, type NodeDef, schemaOf } from "./schema.ts";

/** Each `extra` is the message itself, less what the record holds, so merging the two gives it back whole. */
export function readGraphDef(graph: GraphDef): GraphRecord {
  return {
    nodes: graph.node.map(readNode),
    functions: graph.library?.function.map(readFunction) ?? [],
    producer: graph.versions?.producer ?? 0,
    extra: toBinary(schemaOf("GraphDef"), { ...graph, node: [] }),
  };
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
