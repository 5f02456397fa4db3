// Turns the Gradients form's request into a line of script.

import type { LineWriter } from "../editor/line-writer";
import type { GradientCallInfo } from "../sandbox/protocol";
import type { Derivative } from "../sandbox/running";
import { graph, outputInfo } from "../state/graph";
import { modelNodes, signature } from "../state/model";
import { outputLabelled, scriptName } from "../state/names";

/**
 * This entry among the xs means all of a model's trainable weights. It cannot clash, as no tensor's name has a space.
 */
export const ALL_WEIGHTS = "all weights";

const MAX_SUGGESTED_XS = 4;

export interface GradientRequest extends Derivative {
  kind: GradientCallInfo["kind"];
  /**
   * The seeds are as typed: empty, a value such as `[[1, 0]]`, or a tensor's name. Semicolons separate the seeds of
   * several ys or, in a jvp, the tangents of several xs.
   */
  seeds: string;
  /** This is the typed number of the class whose score is differentiated. It replaces the seeds. */
  class: string;
  scope: string;
}

const isFloat = (output: string) => outputInfo(output)?.dtype?.includes("float");

const weights = () => graph.value.named.filter(({ role }) => role === "weight").map(({ output }) => output);

export const expandAllWeights = ({ ys, xs }: Derivative): Derivative => ({
  ys,
  xs: xs.flatMap((x) => (x === ALL_WEIGHTS ? weights() : x)),
});

/**
 * Suggests the ys and xs of the last gradient call. Without one, it pairs a loss with the weights, and any other output
 * with the inputs.
 */
export function suggest(): Derivative {
  const { gradientCalls, defaultOutput, loss } = graph.value;
  const last = gradientCalls.at(-1);
  const all = weights();
  if (last) {
    const hasAll = all.length > 1 && all.every((weight) => last.xs.includes(weight));
    return { ys: last.ys, xs: hasAll ? [...last.xs.filter((x) => !all.includes(x)), ALL_WEIGHTS] : last.xs };
  }
  const isOtherSignature = signature.value !== graph.value.signatures[0];
  const y =
    loss?.loss ?? (isOtherSignature ? signature.value?.outputs.map(([, name]) => name).find(isFloat) : defaultOutput);
  const sources = modelNodes.value
    .filter(({ kind, owner, fromFile }) => owner === null && (kind === "input" || (kind === "variable" && !fromFile)))
    .flatMap(({ outputs }) => outputs.filter(({ name, dtype }) => dtype === "resource" || isFloat(name)))
    .map(({ name }) => name);
  const wantsWeights = all.length > 0 && (sources.length === 0 || outputInfo(y ?? "")?.shape?.length === 0);
  return { ys: y ? [y] : [], xs: wantsWeights ? [ALL_WEIGHTS] : sources.slice(0, MAX_SUGGESTED_XS) };
}

function classSeed(writer: LineWriter, y: string, number: string): string {
  const { shape, dtype } = outputInfo(y) ?? {};
  const count = shape?.at(-1);
  if (!count)
    throw new Error(`The last axis of ${scriptName(y)} has no known size, so type a seed in the place of a class.`);
  if (!/^\d+$/.test(number) || Number(number) >= count)
    throw new Error(`The class is a number from 0 to ${count - 1}.`);
  const row = `s.cast(s.oneHot(${Number(number)}, ${count}, 1, 0), "${dtype}")`;
  return `s.broadcastTo(${row}, s.shape(${writer.refer(y)}))`;
}

function typedSeed(writer: LineWriter, text: string): string {
  if (outputInfo(outputLabelled(text))) return writer.refer(outputLabelled(text));
  if (/^[-+\d\s.,e[\]]+$/i.test(text)) return text.includes(",") && !text.startsWith("[") ? `[${text}]` : text;
  throw new Error(`The seed ${text} is neither numbers, such as [[1, 0]], nor the name of a tensor.`);
}

export function toScriptLine(
  writer: LineWriter,
  { kind, ys, xs, seeds, class: number, scope }: GradientRequest,
): string {
  const list = (items: string[]) => `[${items.join(", ")}]`;
  const yCodes = ys.map((y) => writer.refer(y));
  const xCodes = xs.map((x) => (x === ALL_WEIGHTS ? "...Object.values(model.weights)" : writer.refer(x)));
  const typed = () =>
    seeds
      .split(";")
      .map((text) => text.trim())
      .filter(Boolean)
      .map((text) => typedSeed(writer, text));
  const call = (method: string, parameters: string[], others: string[] = []) => {
    const options = [...(scope ? [`scope: ${JSON.stringify(scope)}`] : []), ...others];
    const optionsCode = options.length > 0 ? [`{ ${options.join(", ")} }`] : [];
    return `graph.${method}(${[...parameters, ...optionsCode].join(", ")});`;
  };
  if (kind === "gradient") {
    const seedCodes = number.trim() ? ys.map((y) => classSeed(writer, y, number.trim())) : typed();
    return call(
      "addGradients",
      [list(yCodes), list(xCodes)],
      seedCodes.length > 0 ? [`seeds: ${list(seedCodes)}`] : [],
    );
  }
  if (xs.includes(ALL_WEIGHTS))
    throw new Error("Only gradients are added for all weights at once. Pick the weights by name.");
  if (kind === "jvp") {
    const tangents = seeds.trim() ? typed() : xCodes.map((x) => `s.onesLike(${x})`);
    return call("addJvp", [list(yCodes), list(xCodes), list(tangents)]);
  }
  if (ys.length > 1 || xs.length > 1)
    throw new Error("A Jacobian or a Hessian is of one y against one x. Remove the others.");
  return call(kind === "jacobian" ? "addJacobian" : "addHessian", [...yCodes, ...xCodes]);
}
