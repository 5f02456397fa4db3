// Lists every name that a script can use, with its signature and documentation.

import { type Entry, graphMembers, ops, scopeMembers } from "virtual:reference";
import type { OpInfo } from "gradscope";

export interface Word extends Entry {
  op?: OpInfo;
}

export const camelCase = (name: string): string =>
  name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()).replace(/^./, (letter) => letter.toLowerCase());

/** Describes an op's builder. A chained builder is called on its first input, so its signature omits that input. */
function toWord(op: OpInfo, isChained = false): Word {
  const parameters = [
    ...op.inputs
      .slice(isChained ? 1 : 0)
      .map(({ name, list, optional }) => (list ? `[…${camelCase(name)}]` : camelCase(name) + (optional ? "?" : ""))),
    ...op.attrs.filter(({ required }) => required).map(({ name }) => camelCase(name)),
  ];
  const options = op.attrs.flatMap(({ option }) => (option ? [`${option}?`] : []));
  if (options.length > 0) parameters.push(`{ ${options.join(", ")} }`);
  const noGradient = !op.gradient && op.noGradientReason ? ` It has no gradient because ${op.noGradientReason}.` : "";
  return { name: op.builder, signature: `${op.builder}(${parameters.join(", ")})`, doc: op.doc + noGradient, op };
}

/** Where Scope defines an op's builder by hand, that method's signature replaces the generated one. */
export const opWords: Word[] = ops.map((op) => ({
  ...toWord(op),
  ...scopeMembers.find(({ name }) => name === op.builder),
}));

export const scopeWords: Word[] = [
  ...opWords,
  ...scopeMembers.filter(({ name }) => !ops.some(({ builder }) => builder === name)),
];

export const outputWords: Word[] = ops.filter(({ inputs }) => inputs[0]?.list === false).map((op) => toWord(op, true));

export const graphWords: Word[] = graphMembers.filter(({ name }) => name !== "dispose");

export const modelWords: Word[] = Object.entries({
  inputs: "The model's inputs, by the file's own keys.",
  outputs: "The model's outputs, by the file's own keys.",
  weights: "The trainable variables that the outputs use, by their author's names.",
  layers: "Each layer's result, by the layer's name, in forward order.",
}).map(([name, doc]) => ({ name, signature: name, doc }));

export const globalWords: Word[] = [
  { name: "graph", signature: "graph", doc: "The Graph that is drawn." },
  { name: "s", signature: "s", doc: "The graph's root Scope. It has a builder for each op, such as `s.matMul(a, b)`." },
  {
    name: "feed",
    signature: "feed(output, value, { range? })",
    doc:
      "The value that Run feeds to an output, unless one is typed in its field. " +
      "A scalar gets a slider over `range`.",
  },
  {
    name: "plot",
    signature: "plot(y, x, { range?, path?, labels? })",
    doc:
      "Draws a scalar against one scalar, with its derivatives, or against two, as contours. " +
      "For points of shape `[null, 2]` it draws a classifier's regions.",
  },
  {
    name: "feedRandom",
    signature: "feedRandom({ batchSize?, seed? })",
    doc: "Gives each input that has no value a random one.",
  },
  {
    name: "picture",
    signature: "picture(input, { size?, fit?, scale?, layout?, channels? })",
    doc: "Says how a PNG or JPEG that is fed to this input becomes numbers.",
  },
  {
    name: "diagnose",
    signature: "diagnose(output, options?)",
    doc:
      "Calls `s.loss` with these options, and makes that the loss which Diagnose examines. " +
      "A scalar is taken as it is.",
  },
  {
    name: "train",
    signature: "train(loss, options?)",
    doc: "Calls `s.minimize` with these options, and gives the page its training controls.",
  },
  {
    name: "load",
    signature: "load(fileName, options?)",
    doc:
      "Starts `graph` and `s` from an opened model, with its weights, and gives the model. " +
      "Call it before adding nodes. The options choose its `signature` and `tags`.",
  },
  { name: "model", signature: "model", doc: "What `load` gave, with its `inputs`, `outputs`, `weights` and `layers`." },
];
