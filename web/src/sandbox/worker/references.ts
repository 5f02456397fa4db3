// Finds an expression for each tensor that stays valid when the script is edited, which an automatic name does not.

import { Output, Scope } from "gradscope";
import type { GraphInfo, Reference } from "../protocol";
import type { Sketch } from "./sketch";

/** Only this many members of an array or object are searched for tensors, since larger ones usually hold data. */
const MAX_MEMBERS = 100;

function membersOf(value: unknown): [access: string, member: unknown][] {
  if (Array.isArray(value)) return value.slice(0, MAX_MEMBERS).map((member, index) => [`[${index}]`, member]);
  if (value?.constructor !== Object) return [];
  return Object.entries(Object.getOwnPropertyDescriptors(value))
    .slice(0, MAX_MEMBERS)
    .map(([key, { value: member }]) => [/^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`, member]);
}

export function findReferences({ values, graph, lines }: Sketch): Pick<GraphInfo, "references" | "variables"> {
  const found = new Map<Output, Reference>();
  const own = new Set(graph.nodes);
  const note = (value: unknown, reference: Reference) => {
    if (value instanceof Output && own.has(value.node) && !found.has(value)) found.set(value, reference);
  };
  const noteWithMembers = (value: unknown, holder: Reference["holder"]) => {
    note(value, { holder, access: "" });
    for (const [access, member] of membersOf(value)) note(member, { holder, access });
  };
  for (const [name, value] of values.variables) note(value, { holder: name, access: "" });
  for (const [name, value] of values.variables) noteWithMembers(value, name);
  for (const [position, value] of values.discarded) noteWithMembers(value, position);
  // This loop also visits the entries that it adds, so each tensor gets its shortest expression.
  for (const [{ node }, { holder, access }] of found) {
    for (const [index, input] of node.dataInputs.entries())
      if (lines.has(input.node.name)) note(input, { holder, access: `${access}.node.dataInputs[${index}]` });
  }
  const kindOf = (value: unknown) => (value instanceof Output ? "output" : value instanceof Scope ? "scope" : "other");
  return {
    references: new Map(Array.from(found, ([{ name }, reference]) => [name, reference])),
    variables: new Map(Array.from(values.variables, ([name, value]) => [name, kindOf(value)])),
  };
}
