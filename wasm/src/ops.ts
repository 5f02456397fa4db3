/** The core's op registry. */
import { SIGNATURES } from "../generated/builders.ts";
import { type AttrValue, attrFromRecord } from "./attrs.ts";
import { core } from "./core.ts";
import type { ArgumentRecord, AttrDefRecord, OpRecord } from "./native.ts";

export interface OpArgument {
  name: string;
  /** A dtype, or the attribute that holds it. */
  type: string;
  /** Whether it is a list of tensors. */
  list: boolean;
  /** For an input that may be left out. */
  optional?: true;
}

export interface OpAttr {
  name: string;
  /** TensorFlow's spelling: `int`, `float`, `type`, `list(int)`, … */
  type: string;
  /** Whether a builder takes it by position, after the inputs. */
  required: boolean;
  /** Its key in a builder's options, if it is one. With neither, it follows from the inputs. */
  option?: string;
  default?: AttrValue;
  /** The dtypes or strings that it may be; empty if it may be any. */
  choices: string[];
}

export interface OpInfo {
  name: string;
  /** The method of Scope that adds it. */
  builder: string;
  doc: string;
  inputs: OpArgument[];
  outputs: OpArgument[];
  attrs: OpAttr[];
  /** Whether it has a gradient rule. */
  gradient: boolean;
  /** Completes "It has no gradient because …", for all of its nodes or, if it has a rule, for some. */
  noGradientReason?: string;
  /** Whether `writeOnnx` can write it. */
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

/** Every op that has a builder, in alphabetical order. */
export function listOps(): OpInfo[] {
  return core()
    .listOps()
    .filter((op) => Object.hasOwn(SIGNATURES, op.name))
    .map(describeOp);
}
