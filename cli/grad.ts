import { type Command, Option } from "commander";
import { type Model, type Output, type WriteWarning, writeGraph, writeOnnx } from "gradscope";
import { Failure, failAs } from "./failure.ts";
import { extensionOf, isSameFile } from "./files.ts";
import { addLoss, addLossFlags, type LossFlags, parseLoss, readLabels, takesLabels, wantsLoss } from "./loss.ts";
import { type Named, Names } from "./names.ts";
import { type ModelOptions, openPath, printGraphWarnings } from "./open-model.ts";
import { FILE_HELP, JSON_HELP, repeatable, signatureOption, tagsOption, WEIGHTS_HELP } from "./options.ts";
import { writeOutputs } from "./output-files.ts";
import { alignColumns, counted, describeType, printJson, printLines, printWarning } from "./terminal.ts";

interface GradOptions extends ModelOptions, LossFlags {
  allWeights?: true;
  y?: string[];
  x?: string[];
  scope: string;
  freeze?: true;
  output: string;
  json?: true;
}

export function addGrad(program: Command): void {
  const command = program
    .command("grad")
    .description("add the gradients of the sum of the ys, and write the graph")
    .argument("<file>", FILE_HELP)
    .option("--y <name>", "what to differentiate; repeatable (default: the signature's float outputs)", repeatable)
    .option("--x <name>", "with respect to what; repeatable (default: the signature's float inputs)", repeatable)
    .option("--all-weights", "with respect to every trainable weight, after any --x");
  addLossFlags(command);
  command
    .option("--scope <name>", "the scope of the new nodes", "gradients")
    .addOption(signatureOption())
    .addOption(tagsOption())
    .option("--freeze", "write the weights in as constants, so that the graph runs on its own (always for ONNX)")
    .addOption(new Option("--weights <path>", `${WEIGHTS_HELP}; implies --freeze`).implies({ freeze: true }))
    .requiredOption("-o, --output <file>", "the file to write: .onnx, or a GraphDef as .pb or .pbtxt")
    .option("--json", JSON_HELP)
    .addHelpText("after", "\nExample:\n  gradscope grad model.pb --y loss --x weights --x bias -o backward.pb")
    .action(grad);
}

function graphFormatOf(path: string): "binary" | "text" | "onnx" {
  if (extensionOf(path) === "onnx") return "onnx";
  if (extensionOf(path) === "pb") return "binary";
  if (extensionOf(path) === "pbtxt") return "text";
  throw new Failure(
    "usage",
    `cannot tell a format from '${path}'; end it in .onnx, or for a GraphDef in .pb for binary or .pbtxt for text`,
  );
}

/**
 * Drops the tensors that are not floats, such as labels and ids, since they have no gradient. If there is no float, all
 * are kept so that the core reports the error.
 */
function preferFloats(tensors: Named[]): Named[] {
  const floats = tensors.filter(({ output }) => output.dtype?.includes("float"));
  return floats.length > 0 ? floats : tensors;
}

const adviceOnWeights = (file: string): string[] => [
  `It holds no weights. Run it with --weights ${file}, or keep it beside the model's checkpoint.`,
  "To write the weights into it, add --freeze.",
];

/** Adds the loss to the model. Without `--labels`, the labels become a further input of the written graph. */
function lossToDifferentiate(model: Model, names: Names, options: GradOptions): Named {
  const [y, ...others] = options.y ?? [];
  if (others.length > 0) throw new Failure("usage", "a loss is of one output; keep one --y");
  const kind = parseLoss(options.loss ?? "")?.kind;
  const dtype = kind?.startsWith("cross-entropy") ? "int64" : "float32";
  const input = () => model.graph.root.withOpName("labels").placeholder(dtype);
  const labels = readLabels(options) ?? (kind && takesLabels(kind) ? input() : undefined);
  return addLoss(model, names, { loss: options.loss, y, labels });
}

/** Names the outputs of the ONNX file. Each y keeps its name, and each gradient is named like `positions_grad`. */
function onnxOutputs({ inputs }: Model, ys: Named[], xs: Named[], gradients: Output[]): [string, Output][] {
  const taken = new Set(Object.keys(inputs));
  return [...ys, ...xs.map(({ label }, i) => ({ label: `${label}_grad`, output: gradients[i] }))].map(
    ({ label, output }) => {
      let name = label;
      for (let count = 2; taken.has(name); count++) name = `${label}_${count}`;
      taken.add(name);
      return [name, output];
    },
  );
}

async function grad(file: string, options: GradOptions): Promise<void> {
  const format = graphFormatOf(options.output);
  const model = await openPath(file, options.freeze || format === "onnx" ? options : { ...options, weights: false });
  const { graph, session } = model;
  // An ONNX model has no checkpoint from which the written graph could get its weights later.
  const freezes = options.freeze || model.format === "onnx" || format === "onnx";
  if (model.files.some((path) => isSameFile(path, options.output))) {
    throw new Failure("usage", `${options.output} is the file that is being read; give -o another name`);
  }
  const names = new Names(model);
  const ys = wantsLoss(options)
    ? [lossToDifferentiate(model, names, options)]
    : names.findAll(options.y, "outputs", "--y", preferFloats(names.keys("outputs")));
  const xs = options.allWeights
    ? [...(options.x ?? []).map((name) => names.find(name, "inputs")), ...names.weights()]
    : names.findAll(options.x, "inputs", "--x", preferFloats(names.keys("inputs")));
  const outputsOf = (named: Named[]) => named.map(({ output }) => output);
  const add = () => graph.addGradients(outputsOf(ys), outputsOf(xs), { scope: options.scope });
  const results = failAs("computation", add);

  const warnings: WriteWarning[] = [];
  const onWarning = (warning: WriteWarning) => warnings.push(warning);
  const namedOutputs = format === "onnx" ? onnxOutputs(model, ys, xs, results) : [];
  const bytes = failAs("output", () =>
    format === "onnx"
      ? writeOnnx(graph, { inputs: model.inputs, outputs: Object.fromEntries(namedOutputs), session })
      : writeGraph(graph, { format, onWarning, ...(freezes && { session }) }),
  );
  const writtenName = (i: number) => namedOutputs[ys.length + i]?.[0] ?? results[i].name;
  writeOutputs([{ path: options.output, bytes }]);
  for (const { node, reason } of warnings) printWarning(`${node}: ${reason}`);

  const [{ scope, nodes }] = graph.gradientCalls.slice(-1);
  printGraphWarnings(model.warnings);
  if (options.json) {
    const gradients = results.map((result, i) => ({
      x: xs[i].output.name,
      label: xs[i].label,
      ...result.toJSON(),
      name: writtenName(i),
    }));
    printJson({ file: options.output, scope, nodeCount: nodes.length, gradients, warnings });
    return;
  }
  printLines([
    `Wrote ${options.output}, with ${counted(nodes.length, "new node")} under ${scope}/`,
    ...alignColumns(
      results.map((result, i) => [`  gradient for ${xs[i].label}`, writtenName(i), describeType(result)]),
    ),
    ...(freezes || model.summary.variables.length === 0 ? [] : adviceOnWeights(file)),
  ]);
}
