import { toBinary } from "@bufbuild/protobuf";
import type {
  AttrValue,
  FunctionDef,
  GraphDef,
  NodeDef,
  OpDef_ArgDef,
  SavedObjectGraph,
} from "../../generated/tensorflow.js";
import { findDType } from "../dtypes.ts";
import { GradscopeError } from "../errors.ts";
import type { AnyTensorRecord, FunctionRecord, GraphRecord, NodeRecord } from "../records.ts";
import { sizeOf, storedBytes } from "../tensor.ts";
import { losesDetail, readAttr } from "./read-attr.ts";
import { readRegisteredGradients } from "./registered-gradients.ts";
import { schemaOf } from "./schema.ts";

const MAX_REPEATED_MEBIBYTES = 512;
const STRING_OVERHEAD = 16;

/** Converts a GraphDef to records. Each `extra` holds the fields that its record lacks, so nothing is lost. */
export function readGraphDef(graph: GraphDef, objects: SavedObjectGraph | undefined): GraphRecord {
  const nodes = graph.node.map(readNode);
  const functions = graph.library?.function.map(readFunction) ?? [];
  const defaults = functions.map(({ name, defaultAttrs = [] }) => ({ name, attrs: defaultAttrs }));
  checkExpansion([...nodes, ...functions.flatMap((each) => each.nodes), ...defaults]);
  const registeredGradients = readRegisteredGradients(graph, objects);
  const functionGradients =
    graph.library?.gradient.map(({ functionName, gradientFunc }) => ({
      function: functionName,
      gradient: gradientFunc,
    })) ?? [];
  const extra = toBinary(schemaOf("GraphDef"), { ...graph, node: [] });
  return { nodes, functions, registeredGradients, functionGradients, producer: graph.versions?.producer ?? 0, extra };
}

/** Rejects constants that would expand beyond the limit, since a few bytes of a file can declare a huge tensor. */
function checkExpansion(nodes: readonly Pick<NodeRecord, "name" | "attrs" | "functionAttrs">[]): void {
  let mebibytes = 0;
  for (const { name, attrs, functionAttrs = [] } of nodes) {
    for (const [, { kind, value }] of [...attrs, ...functionAttrs])
      mebibytes += kind === "tensor" ? repeatedBytes(value) / 2 ** 20 : 0;
    if (mebibytes <= MAX_REPEATED_MEBIBYTES) continue;
    const message =
      `${name}: up to this node, the file's constants declare ${Math.ceil(mebibytes)} MiB ` +
      `that it does not spell out; the limit is ${MAX_REPEATED_MEBIBYTES} MiB. Make large uniform tensors with Fill.`;
    throw new GradscopeError("RESOURCE_EXHAUSTED", message, { node: name });
  }
}

function repeatedBytes(tensor: AnyTensorRecord): number {
  const size = sizeOf(tensor.shape);
  if (tensor.dtype !== "string") return size * (findDType(tensor.dtype)?.width ?? 0) - storedBytes(tensor).length;
  return (size - tensor.data.length) * (STRING_OVERHEAD + (tensor.data.at(-1)?.length ?? 0));
}

function readFunction({ signature, nodeDef, ret, controlRet }: FunctionDef): FunctionRecord {
  const readArgument = ({ name, type, numberAttr, typeListAttr }: OpDef_ArgDef) => ({
    name,
    dtype: type,
    listAttr: numberAttr || typeListAttr || "",
  });
  return {
    name: signature?.name ?? "",
    params: signature?.inputArg.map((each) => ({ ...readArgument(each), isRef: each.isRef })) ?? [],
    nodes: nodeDef.map(readNode),
    results: signature?.outputArg.map((each) => ({ ...readArgument(each), source: ret[each.name] ?? "" })) ?? [],
    effects: Object.values(controlRet),
    defaultAttrs:
      signature?.attr.flatMap(({ name, defaultValue }) =>
        defaultValue ? [[name, readAttr(defaultValue)] as const] : [],
      ) ?? [],
  };
}

function readFunctionAttrs([key, { value: attr }]: [string, AttrValue]): NodeRecord["attrs"] {
  const functions = attr.case === "list" ? attr.value.func : attr.case === "func" ? [attr.value] : [];
  return functions.flatMap((each, position) =>
    Object.entries(each.attr).map(([name, value]) => [`${key}:${position}:${name}`, readAttr(value)] as const),
  );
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
    functionAttrs: attrs.flatMap(readFunctionAttrs),
    extra: toBinary(schemaOf("NodeDef"), { ...node, name: "", op: "", input: [], device: "", attr: verbatim }),
  };
}
