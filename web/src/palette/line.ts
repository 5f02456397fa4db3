// Defines the fields of an op's form, and turns their values into a line of script.

import type { OpInfo } from "gradscope";
import JSON5 from "json5";
import { type LineWriter, outputOfVariable } from "../editor/line-writer";
import { camelCase } from "../editor/vocabulary";
import { outputInfo } from "../state/graph";
import { outputNamed } from "../state/names";

export interface Field {
  name: string;
  /** The type is "input", "inputs" for a list of inputs, or an attribute's type. */
  type: string;
  optional: boolean;
  choices: string[];
  hint: string;
}

export type FormValues = Record<string, string>;

const EXAMPLES: FormValues = { shape: "[2, 3]", tensor: "[1, 2, 3]", "list(int)": "[1, 1]", int: "1", float: "0.5" };

/** `s.variable` adds several nodes, and is offered as if it were one op. */
export const VARIABLE: OpInfo = {
  name: "Variable with a value",
  builder: "variable",
  doc: "A trainable variable, and the node that gives it its initial value.",
  inputs: [{ name: "initial", type: "T", list: false }],
  outputs: [{ name: "ref", type: "T", list: false }],
  attrs: [],
  gradient: false,
  exportsToOnnx: true,
};

/** Lists an op's fields in the order that its builder takes them. */
export function fieldsOf({ name, inputs, attrs }: OpInfo): Field[] {
  const fields = [
    ...inputs.map(({ name, list, optional = false }) => ({
      name: camelCase(name),
      type: list ? "inputs" : "input",
      optional,
      choices: [],
      hint: list ? "nodes, with commas between" : "a node, or a value: [1, 2]",
    })),
    ...attrs
      .filter(({ required, option }) => required || option)
      .map(({ name, type, required, option, choices, default: fallback }) => ({
        name: option ?? camelCase(name),
        type,
        optional: !required,
        choices: type === "bool" ? ["true", "false"] : choices,
        hint: JSON.stringify(fallback ?? undefined) ?? (EXAMPLES[type] ? `such as ${EXAMPLES[type]}` : type),
      })),
  ];
  // The builder of a constant takes its value before its dtype.
  return name === "Const" ? fields.reverse() : fields;
}

const write = (value: unknown): string =>
  Array.isArray(value) ? `[${value.map(write).join(", ")}]` : JSON5.stringify(value, { quote: '"' });

/** Finds the output that a script variable of this name holds, or else the output with this name. */
const tensorCalled = (name: string) => outputOfVariable(name) ?? outputInfo(outputNamed(name))?.name;

function toCode(writer: LineWriter, { name, type }: Field, text: string): string {
  if (type === "type" || type === "string") return write(text);
  const parts = type === "inputs" ? text.replace(/^\[|\]$/g, "").split(/\s*,\s*/) : [text];
  const tensors = type.startsWith("input") ? parts.flatMap((part) => tensorCalled(part) ?? []) : [];
  if (tensors.length === parts.length) {
    const codes = tensors.map((output) => writer.refer(output)).join(", ");
    return type === "inputs" ? `[${codes}]` : codes;
  }
  try {
    return write(JSON5.parse(text));
  } catch {
    const wanted = type.startsWith("input") ? "a node's name, or a value" : "a value";
    throw new Error(`Cannot read "${text}" for ${name}. Write ${wanted} such as 3 or [1, 2].`);
  }
}

/** Writes the line that adds an op. Throws if a field is missing or cannot be parsed. */
export function toLine(writer: LineWriter, op: OpInfo, nodeName: string, formValues: FormValues): string {
  const parameters: string[] = [];
  const options: string[] = [];
  for (const field of fieldsOf(op)) {
    const text = formValues[field.name]?.trim();
    if (!text && !field.optional) throw new Error(`${op.name} needs ${field.name}.`);
    if (!text) continue;
    const value = toCode(writer, field, text);
    if (field.optional && field.type !== "input") options.push(`${field.name}: ${value}`);
    else parameters.push(value);
  }
  if (options.length > 0) parameters.push(`{ ${options.join(", ")} }`);
  const call =
    op === VARIABLE
      ? `s.variable(${[write(nodeName || "variable"), ...parameters].join(", ")})`
      : `s${nodeName ? `.withOpName(${write(nodeName)})` : ""}.${op.builder}(${parameters.join(", ")})`;
  return op.outputs.length > 0 ? `const ${writer.newVariable(nodeName || op.builder)} = ${call};` : `${call};`;
}
