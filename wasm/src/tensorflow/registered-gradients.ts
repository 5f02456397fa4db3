/**
 * Reads the gradients of `tf.custom_gradient`. A GraphDef's library names the function of each, but only a SavedModel's
 * object graph says which forward tensors that function takes, and which inputs its results are for. Both facts are
 * copied into attributes of the function, so that they survive when the graph is written as a GraphDef.
 */

import type { FunctionDef, GraphDef, SavedObjectGraph, StructuredValue } from "../../generated/tensorflow.js";
import type { RegisteredGradientRecord } from "../records.ts";
import { decodeText } from "../text.ts";
import { writeAttr } from "./write-attr.ts";

type Binding = Pick<RegisteredGradientRecord, "captures" | "inputs">;

export function storeBindingInAttrs({ attr }: FunctionDef, { captures, inputs }: Binding): void {
  attr._capture_functions = writeAttr({ kind: "strings", value: captures.map((each) => each.function) });
  attr._capture_tensors = writeAttr({ kind: "strings", value: captures.map((each) => each.tensor) });
  attr._gradient_inputs = writeAttr({ kind: "integers", value: inputs.map(BigInt) });
}

function readFromFunction({ attr }: FunctionDef): Binding {
  const list = (name: string) => (attr[name]?.value.case === "list" ? attr[name].value.value : undefined);
  const functions = list("_capture_functions")?.s.map(decodeText) ?? [];
  return {
    captures:
      list("_capture_tensors")?.s.map((name, i) => ({ function: functions[i] ?? "", tensor: decodeText(name) })) ?? [],
    inputs: list("_gradient_inputs")?.i.map(Number) ?? [],
  };
}

/** Reads the custom gradients, and copies what the object graph says about each into its function's attributes. */
export function readRegisteredGradients({ library }: GraphDef, objects?: SavedObjectGraph): RegisteredGradientRecord[] {
  const functions = new Map(library?.function.map((each) => [each.signature?.name, each]));
  return (library?.registeredGradients ?? []).map(({ gradientFunc, registeredOpType }) => {
    const definition = functions.get(gradientFunc);
    const saved = objects?.concreteFunctions[gradientFunc];
    if (definition && objects && saved) {
      storeBindingInAttrs(definition, {
        captures: saved.boundInputs.map((id) => findCapture(id, registeredOpType, objects, functions)),
        inputs: leavesOf(saved.outputSignature).flatMap(({ kind }, input) =>
          kind.case === "noneValue" ? [] : [input],
        ),
      });
    }
    const binding = definition ? readFromFunction(definition) : { captures: [], inputs: [] };
    return { opType: registeredOpType, function: gradientFunc, ...binding };
  });
}

function leavesOf(value: StructuredValue | undefined): StructuredValue[] {
  if (!value) return [];
  const { kind } = value;
  return kind.case === "listValue" || kind.case === "tupleValue" ? kind.value.values.flatMap(leavesOf) : [value];
}

/** Finds the tensor for a captured object. A variable is among the last arguments of the function with the node. */
function findCapture(
  id: number,
  opType: string,
  { nodes, concreteFunctions }: SavedObjectGraph,
  functions: Map<string | undefined, FunctionDef>,
): Binding["captures"][number] {
  const kind = nodes[id]?.kind;
  if (kind?.case === "capturedTensor") return { function: kind.value.concreteFunction, tensor: kind.value.name };
  if (kind?.case === "constant") return { function: "", tensor: kind.value.operation };
  for (const [name, { boundInputs }] of Object.entries(concreteFunctions)) {
    const holder = functions.get(name);
    const argument = holder?.signature?.inputArg.at(boundInputs.indexOf(id) - boundInputs.length);
    const holdsNode = holder?.nodeDef.some(({ attr: { _gradient_op_type: type } }) => {
      return type?.value.case === "s" && decodeText(type.value.value) === opType;
    });
    if (boundInputs.includes(id) && argument && holdsNode) return { function: name, tensor: argument.name };
  }
  return { function: "", tensor: `<object ${id}>` };
}
