/** Handles `--loss` and `--labels`, which add a built-in loss to a model. */
import type { Command } from "commander";
import { type LossKind, type LossOptions, listLossKinds, type Model, type Output, type Tensor } from "gradscope";
import { Failure, failAs } from "./failure.ts";
import { readValue } from "./feeds.ts";
import { labelOf, type Named, type Names } from "./names.ts";

export interface LossFlags {
  loss?: string;
  labels?: string;
}

export interface AddedLoss extends Named {
  kind: LossKind;
  /** The loss is computed from this output of the model. */
  of: Named;
  hasRandomLabels: boolean;
}

export function addLossFlags(command: Command): void {
  command
    .option("--loss <kind>", "such as cross-entropy, mean-squared-error or element:3, or the name of the model's loss")
    .option("--labels <value>", "class numbers or targets for the loss: a literal, or a .npy, .npz, .csv or .json");
}

export const wantsLoss = ({ loss, labels }: LossFlags): boolean => loss !== undefined || labels !== undefined;

export const readLabels = ({ labels }: LossFlags): Tensor | undefined =>
  labels === undefined ? undefined : readValue("labels", labels, { dtype: null, shape: null });

export const takesLabels = (kind: LossKind): boolean => kind !== "mean" && kind !== "element";

/** Parses a value of `--loss`, such as `element:3`. Returns null if the text names no built-in loss. */
export function parseLoss(text: string): (Pick<LossOptions, "index"> & { kind: LossKind }) | null {
  const [, word = "", index] = /^([^:]*)(?::(\d+(?:,\d+)*))?$/.exec(text.toLowerCase().replaceAll("_", "-")) ?? [];
  const kind = listLossKinds().find((each) => each === word);
  return kind ? { kind, ...(index && { index: index.split(",").map(Number) }) } : null;
}

function findOwnLoss(name: string, names: Names): Named {
  try {
    return names.find(name, "outputs");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure("usage", `--loss ${name} is neither a tensor of the model nor one of these:`, listLossKinds());
  }
}

function findOutput({ graph }: Model, names: Names, y: string | undefined): Named {
  if (y !== undefined) return names.find(y, "outputs");
  const output = graph.defaultOutput;
  if (!output) throw new Failure("usage", 'give --y NAME for the output; "gradscope show" lists the names');
  const key = names.keys("outputs").find((each) => each.output === output);
  return key ?? { name: labelOf(output), label: labelOf(output), output };
}

/** Adds the loss that `--loss` names to the output that `--y` names. A missing flag gets a default from the model. */
export function addLoss(
  model: Model,
  names: Names,
  {
    loss,
    y,
    labels,
    seed = 0,
  }: { loss: string | undefined; y: string | undefined; labels: Tensor | Output | undefined; seed?: number },
): AddedLoss {
  const ready = loss === undefined ? {} : parseLoss(loss);
  const of = loss !== undefined && !ready ? findOwnLoss(loss, names) : findOutput(model, names, y);
  if (!ready && (labels || y !== undefined)) {
    throw new Failure(
      "usage",
      `${of.label} is the model's own loss, so it takes no --y or --labels; use --feed for its inputs`,
    );
  }
  const options: LossOptions = { ...(ready ?? { kind: "mean" }), ...(labels && { labels }), seed };
  const { loss: output, kind } = failAs("computation", () => model.graph.root.loss(of.output, options));
  return { name: "loss", label: "loss", output, kind, of, hasRandomLabels: !labels && takesLabels(kind) };
}
