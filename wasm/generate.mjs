// Writes the typed builders from the op registry of the built wasm, the types of Emscripten's loader, and the
// relaxed-SIMD microkernel and the workers' script as source.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { writeBoundary } from "./generate-boundary.mjs";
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

const LOADER_TYPES = `export interface CoreModule {
  HEAPU8: Uint8Array;
  wasmTable: WebAssembly.Table;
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

/** An Output has these already, so their ops cannot be chained to it. */
const TAKEN_ON_OUTPUT = ["shape"];

/**
 * The TypeScript types of an op's arguments, and of its results' dtype. That comes from the inputs that share the results'
 * type, or from the attribute that chooses it.
 * @param {Op} op
 */
function inferDType({ inputs, outputs, attrs }) {
  const type = outputs.every((output) => output.type === outputs[0].type) ? outputs[0]?.type : undefined;
  const attr = attrs.find(({ name }) => name === type);
  const sources = attr?.kind === "dtype" ? inputs.filter((input) => input.type === type) : [];
  const generics = new Map(sources.map((input, i) => [input.name, `In${i}`]));
  if (generics.size > 0) return { generics, result: `DTypeOf<${[...generics.values()].join(" | ")}>` };
  if (attr?.kind === "dtype" && !attr.inferred) {
    return {
      generics,
      chosenBy: attr.name,
      fallback: attr.fallback && dtypeNames.get(Number(attr.fallback.value)),
      result: "Chosen",
    };
  }
  return { generics, result: attr || !type || ["resource", "variant"].includes(type) ? "DType" : `"${type}"` };
}

/** @param {Op} op */
function describeBuilder(op) {
  const { generics, chosenBy, fallback, result } = inferDType(op);
  const given = op.attrs.filter((attr) => !attr.inferred);
  const required = given.filter((attr) => !attr.fallback);
  const optional = given.filter((attr) => attr.fallback);
  /** @param {Attr} attr */
  const attrType = (attr) => (attr.name === chosenBy ? "Chosen" : typeOf(attr));
  const optionsType = `{ ${optional.map((attr) => `${camelCase(attr.name)}?: ${attrType(attr)}`).join("; ")} }`;
  const parameters = [
    ...op.inputs.map(({ name, list }, i) => {
      const type = generics.get(name) ?? "Operand";
      if (op.hasOptionalInput && i === 1)
        return [`${camelCase(name)}?`, optional.length > 0 ? `${type} | ${optionsType}` : type];
      return [name === "var" ? "variable" : camelCase(name), list ? `readonly ${type}[]` : type];
    }),
    ...required.map((attr) => [camelCase(attr.name), attrType(attr)]),
    ...(optional.length > 0 ? [["options?", optionsType]] : []),
  ];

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

  /** @param {boolean} isChained the receiver then stands for the first input */
  function declare(isChained) {
    const receiver = isChained ? generics.get(op.inputs[0].name) : undefined;
    const typeParameters = [
      ...[...generics.values()].filter((name) => name !== receiver).map((name) => `${name} extends Operand`),
      ...(chosenBy ? [`Chosen extends DType${fallback ? ` = "${fallback}"` : ""}`] : []),
    ];
    const output = `Output<${receiver ? "D" : result}>`;
    const list = parameters.slice(isChained ? 1 : 0).map((parameter) => parameter.join(": "));
    const head = `${builder}${typeParameters.length > 0 ? `<${typeParameters.join(", ")}>` : ""}(${list.join(", ")})`;
    return `  /** ${docOf(op)} */\n  ${head}: ${{ node: "Node", output, outputs: `${output}[]` }[returns]};\n`;
  }
  const isChained = op.inputs.length > 0 && !op.inputs[0].list && !TAKEN_ON_OUTPUT.includes(builder);
  return {
    name: op.name,
    signature,
    method: WRITTEN_BY_HAND.includes(op.name) ? "" : declare(false),
    chained: isChained ? declare(true) : "",
  };
}

/** @param {Op} op */
function docOf({ doc, outputs, gradient, noGradientReason }) {
  const sentences = [doc];
  if (outputs.length > 1) sentences.push(`Returns \`[${outputs.map(({ name }) => camelCase(name)).join(", ")}]\`.`);
  if (!gradient && noGradientReason) sentences.push(`It has no gradient because ${noGradientReason}.`);
  return sentences.join(" ").replaceAll("*/", "*\\/");
}

/**
 * An engine reads a large value faster as JSON than as source.
 * @param {object} value
 */
const asJson = (value) => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;

const HEAD = `// Written by wasm/generate.mjs from the op registry.
import type { DTypeOf } from "../src/dtype-inference.ts";
import type { Node, Operand, Output } from "../src/node.ts";
import type { DType, Shape, TensorLike } from "../src/tensor.ts";
`;

/**
 * Each method of the class passes its op's name and its arguments to one abstract method.
 * @param {string} type the class
 * @param {string} target that abstract method
 * @param {[op: string, builder: string, declaration: string][]} methods
 */
function classSource(type, target, methods) {
  const own = methods.filter(([, , declaration]) => declaration);
  return `export interface ${type} {
${own.map(([, , declaration]) => declaration).join("")}}

export abstract class ${type} {
  /** @internal */
  ${target === "chain" ? "protected " : ""}abstract ${target}(op: string, args: readonly unknown[]): unknown;

  static {
    // V8 takes ten times as long to add this many methods to a class's own prototype.
    const methods = Object.create(null);
    for (const [op, name] of Object.entries(${asJson(Object.fromEntries(own.map(([op, builder]) => [op, builder])))} as Record<string, string>)) {
      const value = function (this: ${type.replace(/<.*/, "<DType>")}, ...args: unknown[]) {
        return this.${target}(op, args);
      };
      Object.defineProperty(methods, name, { value, writable: true, configurable: true });
    }
    Object.setPrototypeOf(this.prototype, Object.setPrototypeOf(methods, Object.prototype));
  }
}
`;
}

/** @param {ReturnType<typeof describeBuilder>[]} builders */
const chainedSource = (builders) =>
  `${HEAD}\n${classSource(
    "ChainedOps<D extends DType>",
    "chain",
    builders.map(({ name, signature, chained }) => [name, signature.builder, chained]),
  )}`;

/** @param {ReturnType<typeof describeBuilder>[]} builders */
function buildersSource(builders) {
  return `${HEAD}
interface Signature {
  builder: string;
  usage: string;
  /** The attributes taken by position. */
  required: string[];
  /** The attribute that each option sets. */
  options: Record<string, string>;
  returns: "node" | "output" | "outputs";
}

export const SIGNATURES: Record<string, Signature> = ${asJson(Object.fromEntries(builders.map(({ name, signature }) => [name, signature])))};

${classSource(
  "Builders",
  "build",
  builders.map(({ name, signature, method }) => [name, signature.builder, method]),
)}`;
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
const constants = /** @type {import("./src/native.ts").CoreConstants} */ (core.listConstants());
writeBoundary(constants);
const dtypeNames = new Map(constants.dtypes.map(({ number, name }) => [number, name]));
const builders = /** @type {Op[]} */ (core.listOps()).filter(hasBuilder).map(describeBuilder);
writeFileSync(generated("builders.ts"), buildersSource(builders));
writeFileSync(generated("chained.ts"), chainedSource(builders));
writeFileSync(generated("core.d.mts"), LOADER_TYPES);

const [workerScript] = buildSync({
  entryPoints: [fileURLToPath(new URL("src/threads/tasks.ts", import.meta.url))],
  bundle: true,
  minify: true,
  globalName: "tasks",
  write: false,
}).outputFiles;
writeFileSync(
  generated("embedded.ts"),
  `export const RELAXED_MICROKERNEL: number[] = [${readFileSync(generated("relaxed.wasm")).join()}];
export const WORKER_SCRIPT: string = ${JSON.stringify(workerScript.text)};
`,
);
