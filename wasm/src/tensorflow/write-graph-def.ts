import { create, fromBinary, merge } from "@bufbuild/protobuf";
import type { FunctionDef, GraphDef, NodeDef } from "../../generated/tensorflow.js";
import type { ExportRecord } from "../native.ts";
import type { FunctionRecord, NodeRecord } from "../records.ts";
import { storeBindingInAttrs } from "./registered-gradients.ts";
import { schemaOf } from "./schema.ts";
import { writeAttr } from "./write-attr.ts";

/** Builds a GraphDef from records, and merges in each `extra`, which holds the other fields of the original message. */
export function writeGraphDef({ nodes, functions, registeredGradients, producer, extra }: ExportRecord): GraphDef {
  const graphDef = fromBinary(schemaOf("GraphDef"), extra);
  graphDef.node = nodes.map(writeNode);
  const written = new Map(functions.map((each) => [each.name, writeFunction(each)]));
  for (const gradient of registeredGradients)
    storeBindingInAttrs(written.get(gradient.function) as FunctionDef, gradient);
  const library = {
    function: [...written.values()],
    registeredGradients: registeredGradients.map((each) => ({
      gradientFunc: each.function,
      registeredOpType: each.opType,
    })),
  };
  // Old files have no version, and giving them one would change what their nodes mean.
  const added = create(schemaOf("GraphDef"), {
    versions: producer > 0 ? { producer } : undefined,
    library: written.size > 0 ? library : undefined,
  });
  merge(schemaOf("GraphDef"), graphDef, added);
  return graphDef;
}

function writeNode({ name, op, inputs, device, attrs, extra }: NodeRecord): NodeDef {
  const rest = fromBinary(schemaOf("NodeDef"), extra);
  const attr = { ...Object.fromEntries(attrs.map(([key, record]) => [key, writeAttr(record)])), ...rest.attr };
  return { ...rest, name, op, input: [...inputs], device, attr };
}

function writeFunction({ name, params, nodes, results, effects }: FunctionRecord): FunctionDef {
  const signature = {
    name,
    inputArg: params.map(({ name, dtype, isRef }) => ({ name, type: dtype, isRef })),
    outputArg: results.map(({ name, dtype }) => ({ name, type: dtype })),
    controlOutput: [...effects],
    // Marking a function stateful is always safe, since it only keeps TensorFlow from merging or folding its calls.
    isStateful: true,
  };
  return create(schemaOf("FunctionDef"), {
    signature,
    nodeDef: nodes.map(writeNode),
    ret: Object.fromEntries(results.map(({ name, source }) => [name, source])),
    controlRet: Object.fromEntries(effects.map((effect) => [effect, effect])),
  });
}
