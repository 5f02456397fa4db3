/** Turns a body, whose nodes use tensors from around it, into a FunctionDef, which takes them as arguments. */

import { create } from "@bufbuild/protobuf";
import { core } from "../core.ts";
import type { BodyWiring, OutputId } from "../native.ts";
import type { Node, Output } from "../node.ts";
import { findOp } from "../ops.ts";
import { type FunctionDef, type NodeDef, schemaOf } from "./schema.ts";

/** How one list of nodes, the graph's or a function's, refers to things. */
export interface Spelling {
  readonly isInBody: boolean;
  /** Undefined for a node that is not in the list. */
  node(node: Node): string | undefined;
  tensor(tensor: Output): string;
}

export interface BodyToWrite extends BodyWiring {
  owner: Node;
  nodes: readonly Node[];
  captures: readonly OutputId[];
}

/** Hands out `base`, then `base_1`, `base_2`, …, skipping what is taken. */
export function uniqueNamer(names: Iterable<string>): (base: string) => string {
  const taken = new Set(names);
  return (base) => {
    let name = base;
    for (let suffix = 1; taken.has(name); suffix++) name = `${base}_${suffix}`;
    taken.add(name);
    return name;
  };
}

export function writeFunction(
  name: string,
  body: BodyToWrite,
  writeNode: (node: Node, spelling: Spelling) => NodeDef,
): FunctionDef {
  const graph = body.owner.state;
  const unique = uniqueNamer([]);
  const nodes = body.nodes.filter(({ op }) => op !== "_Arg");
  const nodeNames = new Map(nodes.map((node) => [node, unique(nameUnder(body.path, node))]));
  const args = [...body.params, ...body.captures].map((id) => graph.output(id));
  const argNames = new Map(args.map((arg, i) => [arg, unique(i < body.params.length ? "arg" : "captured")]));
  const spelling: Spelling = {
    isInBody: true,
    node: (node) => nodeNames.get(node),
    tensor: (tensor) => argNames.get(tensor) ?? `${nodeNames.get(tensor.node)}:${nameOutput(tensor)}`,
  };

  const results = body.results.map((id) => ({ name: unique("result"), tensor: graph.output(id) }));
  const effects = [...new Set(body.effects)].flatMap((id) => nodeNames.get(graph.node(id)) ?? []);
  const controlRet = Object.fromEntries(effects.map((effect) => [unique("effect"), effect]));
  const signature = {
    name,
    inputArg: args.map((arg) => ({ name: spelling.tensor(arg), type: dtypeNumberOf(arg) })),
    outputArg: results.map(({ name, tensor }) => ({ name, type: dtypeNumberOf(tensor) })),
    controlOutput: Object.keys(controlRet),
    // Always safe: it only keeps TensorFlow from merging or folding two calls.
    isStateful: true,
  };
  return create(schemaOf("FunctionDef"), {
    signature,
    nodeDef: nodes.map((node) => writeNode(node, spelling)),
    ret: Object.fromEntries(results.map(({ name, tensor }) => [name, spelling.tensor(tensor)])),
    controlRet,
  });
}

function dtypeNumberOf({ dtype }: Output): number {
  return dtype === null ? 0 : core().dtypeNumber(dtype);
}

function nameUnder(path: string, { name }: Node): string {
  const rest = name.slice(path.length + 1);
  return name.startsWith(`${path}/`) && /^[A-Za-z0-9.]/.test(rest) ? rest : name;
}

/** `output:index`: the name in the op's signature, and the position in that output if it is a list. */
function nameOutput({ node, index }: Output): string {
  let rest = index;
  for (const { name, list, countAttr } of findOp(node.op)?.outputs ?? []) {
    const count = countAttr ? Number(node.attrs[countAttr]) : list ? node.outputs.length : 1;
    if (rest < count) return `${name}:${rest}`;
    rest -= count;
  }
  return `output:${index}`;
}
