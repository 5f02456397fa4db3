import type { Command } from "commander";
import type { Diagnosis, Output, Tensor, TensorReport } from "gradscope";
import { findingLines, tableLines } from "./diagnosis-text.ts";
import { EXIT, failAs } from "./failure.ts";
import { readFeeds } from "./feeds.ts";
import { type AddedLoss, addLoss, addLossFlags, type LossFlags, readLabels } from "./loss.ts";
import { labelOf, Names } from "./names.ts";
import { type ModelOptions, openPath, printGraphWarnings } from "./open-model.ts";
import {
  FILE_HELP,
  feedOption,
  JSON_HELP,
  repeatable,
  signatureOption,
  tagsOption,
  WEIGHTS_HELP,
  wholeNumber,
} from "./options.ts";
import { describeType, printJson, printLines, wrap } from "./terminal.ts";

interface DiagnoseOptions extends ModelOptions, LossFlags {
  feed?: string[];
  y?: string;
  x?: string[];
  batch?: number;
  seed: number;
  json?: true;
}

const EXAMPLES = `
Examples:
  gradscope diagnose model.onnx
  gradscope diagnose model --feed x=batch.npy --labels classes.npy

It exits with ${EXIT.findings} if there are findings.`;

export function addDiagnose(program: Command): void {
  const command = program
    .command("diagnose")
    .description("run a loss and its gradients once, and name the layer at fault")
    .argument("<file>", FILE_HELP)
    .addOption(feedOption());
  addLossFlags(command);
  command
    .option("--y <name>", "the output that the loss is of (default: the model's loss, or its first float output)")
    .option("--x <name>", "whose gradient to judge; repeatable (default: all trainable weights)", repeatable)
    .option("--batch <size>", "how many samples a random batch has (default: 8)", wholeNumber(1, 65536))
    .option("--seed <number>", "for random inputs and labels", wholeNumber(0, 2 ** 31 - 1), 0)
    .addOption(signatureOption())
    .addOption(tagsOption())
    .option("--weights <path>", WEIGHTS_HELP)
    .option("--json", JSON_HELP)
    .addHelpText("after", EXAMPLES)
    .action(diagnose);
}

async function diagnose(file: string, options: DiagnoseOptions): Promise<void> {
  const model = await openPath(file, options);
  printGraphWarnings(model.warnings);
  const { session } = model;
  const { seed } = options;
  const names = new Names(model);
  const given = readFeeds(options.feed ?? [], names);
  const labels = readLabels(options);
  const xs = options.x?.map((name) => names.find(name, "inputs").output);
  const loss = addLoss(model, names, { loss: options.loss, y: options.y, labels, seed });
  const batchSize = options.batch ?? labels?.shape[0];
  const random = failAs("computation", () =>
    session.randomFeeds(loss.output, { given, seed, ...(batchSize && { batchSize }) }),
  );
  const diagnosis = failAs("computation", () => session.diagnose(loss.output, [...given, ...random], xs && { xs }));

  const randomInputs = [...random].map(([input, value]) => ({
    name: names.keyOf(input.node.name) ?? labelOf(input),
    value,
  }));
  if (options.json) {
    printJson(
      toJson(
        diagnosis,
        loss,
        randomInputs.map(({ name }) => name),
      ),
    );
  } else {
    const remarks = [...describeLossAndBatch(diagnosis, loss, randomInputs, seed), ...diagnosis.notes];
    printLines([
      ...findingLines(diagnosis.findings),
      "",
      ...tableLines(diagnosis),
      "",
      ...remarks.flatMap((each) => wrap(each)),
    ]);
  }
  if (diagnosis.findings.length > 0) process.exitCode = EXIT.findings;
}

function describeLossAndBatch(
  { loss }: Diagnosis,
  { kind, of, hasRandomLabels }: AddedLoss,
  random: { name: string; value: Tensor }[],
  seed: number,
): string[] {
  const against = hasRandomLabels ? ", against RANDOM labels (give yours with --labels)" : "";
  const inputs = random.map(({ name, value }) => `${name} ${describeType(value)}`).join(", ");
  return [
    `Loss: ${Number(loss.toPrecision(4))}, the ${kind} of ${of.label}${against}.`,
    ...(inputs ? [`Batch: RANDOM values for ${inputs}, with seed ${seed} (give yours with --feed).`] : []),
  ];
}

function toJson(
  { loss, findings, notes, layers, weights }: Diagnosis,
  { kind, of, hasRandomLabels }: AddedLoss,
  randomInputs: string[],
): object {
  const row = ({ output, trips: _trips, contributions: _contributions, ...rest }: TensorReport) => ({
    ...rest,
    tensor: output.name,
  });
  return {
    findings: findings.map(({ kind, node, message, affected }) => ({
      kind,
      node: node.name,
      layer: node.layer,
      message,
      affected: affected.map((x: Output) => labelOf(x)),
    })),
    loss: { kind, of: of.label, value: Number.isFinite(loss) ? loss : String(loss), hasRandomLabels },
    randomInputs,
    notes,
    layers: layers.map(row),
    weights: weights.map(row),
  };
}
