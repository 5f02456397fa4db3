// Writes the typed builders from the op registry of the built wasm, the types of Emscripten's loader, and the
// workers' wasm and script as text.
import { readFileSync, writeFileSync } from "node:fs";
import { transformSync } from "esbuild";
import createCore from "./generated/core.mjs";

/** @typedef {import("./src/native.ts").OpRecord} Op */
/** @typedef {import("./src/native.ts").AttrDefRecord} Attr */

/** Scope itself has these builders, whose arguments read better in another order. */
const WRITTEN_BY_HAND = ["Const", "Placeholder"];

/**
 * The old op Variable is for files alone; `scope.variable` makes one of today's kind.
 * @param {Op} op
 */
const hasBuilder = ({ name, hasBodies }) => !name.startsWith("_") && !hasBodies && name !== "Variable";

const ATTR_TYPES = {
  integer: "number",
  real: "number",
  boolean: "boolean",
  string: "string",
  dtype: "DType",
  shape: "Shape",
  tensor: "TensorLike",
  integers: "readonly number[]",
  reals: "readonly number[]",
  strings: "readonly string[]",
  dtypes: "readonly DType[]",
  shapes: "readonly Shape[]",
  opaque: "never",
};

const RESULT_TYPES = { node: "Node", output: "Output", outputs: "Output[]" };

const LOADER_TYPES = `export interface CoreModule {
  HEAPU8: Uint8Array;
}
export default function createCore(options: object): Promise<CoreModule>;
`;

/**
 * `MatMul` gives `matMul`, `LRNGrad` gives `lrnGrad`, and `transpose_a` gives `transposeA`.
 * @param {string} name
 */
function camelCase(name) {
  return name
    .replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase())
    .replace(/_(.)/g, (_, letter) => letter.toUpperCase());
}

/** @param {Attr} attr */
function typeOf({ kind, choices }) {
  return kind === "string" && choices.length > 0
    ? choices.map((choice) => JSON.stringify(choice)).join(" | ")
    : ATTR_TYPES[kind];
}

/** @param {Op} op */
function describeBuilder(op) {
  const given = op.attrs.filter((attr) => !attr.inferred);
  const required = given.filter((attr) => !attr.fallback);
  const optional = given.filter((attr) => attr.fallback);
  const parameters = [
    ...op.inputs.map(({ name, list }) => [
      name === "var" ? "variable" : camelCase(name),
      list ? "readonly Operand[]" : "Operand",
    ]),
    ...required.map((attr) => [camelCase(attr.name), typeOf(attr)]),
  ];
  if (optional.length > 0) {
    parameters.push([
      "options?",
      `{ ${optional.map((attr) => `${camelCase(attr.name)}?: ${typeOf(attr)}`).join("; ")} }`,
    ]);
  }

  const builder = camelCase(op.name);
  const isOne = op.outputs.length === 1 && !op.outputs[0].list;
  const returns = op.outputs.length === 0 ? "node" : isOne ? "output" : "outputs";
  const signature = {
    builder,
    usage: `${builder}(${parameters.map(([name]) => name).join(", ")})`,
    required: required.map((attr) => attr.name),
    options: Object.fromEntries(optional.map((attr) => [camelCase(attr.name), attr.name])),
    returns,
  };
  const method = `
  /** ${docOf(op)} */
  ${builder}(...args: [${parameters.map((parameter) => parameter.join(": ")).join(", ")}]): ${RESULT_TYPES[returns]} {
    return this.build("${op.name}", args) as ${RESULT_TYPES[returns]};
  }
`;
  return { name: op.name, signature, method: WRITTEN_BY_HAND.includes(op.name) ? "" : method };
}

/** @param {Op} op */
function docOf({ doc, outputs, gradient, noGradientReason }) {
  const sentences = [doc];
  if (outputs.length > 1) sentences.push(`Returns \`[${outputs.map(({ name }) => camelCase(name)).join(", ")}]\`.`);
  if (!gradient && noGradientReason) sentences.push(`It has no gradient because ${noGradientReason}.`);
  return sentences.join(" ").replaceAll("*/", "*\\/");
}

/** @param {Op[]} ops */
function buildersSource(ops) {
  const builders = ops.filter(hasBuilder).map(describeBuilder);
  return `// Written by wasm/generate.mjs from the op registry.
import type { Node, Operand, Output } from "../src/node.ts";
import type { DType, Shape, TensorLike } from "../src/tensor.ts";

interface Signature {
  builder: string;
  usage: string;
  /** The attributes taken by position. */
  required: string[];
  /** The attribute that each option sets. */
  options: Record<string, string>;
  returns: "node" | "output" | "outputs";
}

export const SIGNATURES: Record<string, Signature> = {
${builders.map(({ name, signature }) => `  ${name}: ${JSON.stringify(signature)},`).join("\n")}
};

export abstract class Builders {
  /** @internal */
  protected abstract build(op: string, args: readonly unknown[]): Output | Output[] | Node;
${builders.map(({ method }) => method).join("")}}
`;
}

/** @param {string} name */
const generated = (name) => new URL(`generated/${name}`, import.meta.url);

const core = await createCore({
  wasmBinary: readFileSync(generated("core.wasm")),
  /** @type {(code: string, message: string) => void} */
  onFailure(code, message) {
    console.error(`The op registry is faulty: ${code}: ${message}`);
    process.exit(1);
  },
});
writeFileSync(generated("builders.ts"), buildersSource(core.listOps()));
writeFileSync(generated("core.d.mts"), LOADER_TYPES);

const memberWasm = readFileSync(generated("member.wasm")).toString("base64");
const serve = readFileSync(new URL("src/crew/serve.ts", import.meta.url), "utf8");
const memberScript = transformSync(serve, { loader: "ts", format: "iife", globalName: "member", minify: true }).code;
writeFileSync(
  generated("member.ts"),
  `export const MEMBER_WASM: string = "${memberWasm}";
export const MEMBER_SCRIPT: string = ${JSON.stringify(memberScript)};
`,
);
