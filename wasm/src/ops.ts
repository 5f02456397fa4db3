/** Looks up ops in the core's registry. */
import { SIGNATURES } from "../generated/builders.ts";
import { type AttrValue, attrFromRecord } from "./attrs.ts";
import { core } from "./core.ts";
import type { ArgumentRecord, AttrDefRecord, OpRecord } from "./native.ts";

export interface OpArgument {
  name: string;
  /** Names a dtype, or the attribute that holds the dtype. */
  type: string;
  /** Is true if the argument is a list of tensors. */
  list: boolean;
  /** Is set on an input that may be left out. */
  optional?: true;
}

export interface OpAttr {
  name: string;
  /** Gives the type in TensorFlow's spelling, such as `int`, `float`, `type` or `list(int)`. */
  type: string;
  /** Is true if the builder takes the attribute by position, after the inputs. */
  required: boolean;
  /** Gives the attribute's key in the builder's options. One that is neither required nor an option is inferred. */
  option?: string;
  default?: AttrValue;
  /** Lists the dtypes or strings that are allowed. It is empty if any value is. */
  choices: string[];
}

export interface OpInfo {
  name: string;
  /** Names the method of Scope that adds the op. */
  builder: string;
  doc: string;
  inputs: OpArgument[];
  outputs: OpArgument[];
  attrs: OpAttr[];
  /** Is true if the op has a gradient rule. */
  gradient: boolean;
  /** Completes "It has no gradient because …". If the op has a rule, the reason applies to only some of its nodes. */
  noGradientReason?: string;
  /** Is true if `writeOnnx` can write the op. */
  exportsToOnnx: boolean;
}

/** Copying all the ops out of the core would slow a program's start, so each is fetched when it is first used. */
const knownOps = new Map<string, OpRecord>();

export function findOp(name: string): OpRecord | undefined {
  const op = knownOps.get(name) ?? core().findOp(name);
  if (op) knownOps.set(name, op);
  return op;
}

function describeOp({
  name,
  doc,
  inputs,
  outputs,
  attrs,
  gradient,
  noGradientReason,
  hasOptionalInput,
}: OpRecord): OpInfo {
  const { builder, required, options } = SIGNATURES[name];
  const describeArgument = ({ name, type, list }: ArgumentRecord) => ({ name, type, list });
  const describeAttr = ({ name, type, fallback, choices }: AttrDefRecord): OpAttr => {
    const option = Object.keys(options).find((key) => options[key] === name);
    return {
      name,
      type,
      required: required.includes(name),
      ...(option && { option }),
      ...(fallback && { default: attrFromRecord(fallback) }),
      choices: [...choices],
    };
  };
  return {
    name,
    builder,
    doc,
    inputs: inputs.map((input, i) => ({
      ...describeArgument(input),
      ...(hasOptionalInput && i === 1 && { optional: true }),
    })),
    outputs: outputs.map(describeArgument),
    attrs: attrs.map(describeAttr),
    gradient,
    exportsToOnnx: core().exportsToOnnx(name),
    ...(noGradientReason && { noGradientReason }),
  };
}

/** Lists every op that has a builder, in alphabetical order. */
export function listOps(): OpInfo[] {
  return core()
    .listOps()
    .filter((op) => Object.hasOwn(SIGNATURES, op.name))
    .map(describeOp);
}
