import { resolve } from "node:path";
import type { Command } from "commander";
import { type Feeds, type GradscopeError, type Output, type Session, type Tensor, writeTensor } from "gradscope";
import { Failure, failAs } from "./failure.ts";
import { readFeeds } from "./feeds.ts";
import { tensorFormatOf } from "./files.ts";
import { addLoss, addLossFlags, type LossFlags, readLabels, wantsLoss } from "./loss.ts";
import { type Named, Names } from "./names.ts";
import { type ModelOptions, openPath, printGraphWarnings } from "./open-model.ts";
import { FILE_HELP, feedOption, JSON_HELP, repeatable, signatureOption, tagsOption, WEIGHTS_HELP } from "./options.ts";
import { writeOutputs } from "./output-files.ts";
import { tensorToJson, tensorToLines } from "./tensor-text.ts";
import { counted, describeType, printJson, printLines, printWarning } from "./terminal.ts";

interface RunOptions extends ModelOptions, LossFlags {
  y?: string;
  feed?: string[];
  fetch?: string[];
  target?: string[];
  output?: string[];
  json?: true;
}

const EXAMPLES = `
Examples:
  gradscope run model.pb --target init --feed 'x=[[1,2]]' --fetch y
  gradscope run model --feed x=batch.csv -o scores.npy`;

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("run a graph, and print or save the results")
    .argument("<file>", FILE_HELP)
    .addOption(feedOption());
  addLossFlags(command);
  command
    .option("--y <name>", "the output that the loss is of (default: the first float output)")
    .option("--fetch <name>", "a tensor to compute; repeatable (default: the outputs and gradients)", repeatable)
    .option("--target <name>", "a node to run first, such as an initializer; repeatable, in order", repeatable)
    .addOption(signatureOption())
    .addOption(tagsOption())
    .option("--weights <path>", WEIGHTS_HELP)
    .option("-o, --output <file>", "save to a .npy, .csv or .json; one for each fetch, in order", repeatable)
    .option("--json", JSON_HELP)
    .addHelpText("after", EXAMPLES)
    .action(run);
}

async function run(file: string, options: RunOptions): Promise<void> {
  const model = await openPath(file, options);
  printGraphWarnings(model.warnings);
  const { session } = model;
  const names = new Names(model);
  const loss =
    wantsLoss(options) || options.y !== undefined
      ? addLoss(model, names, { loss: options.loss, y: options.y, labels: readLabels(options) })
      : null;
  if (loss?.hasRandomLabels) throw new Failure("usage", `the loss ${loss.kind} needs --labels`);
  const fetches = loss
    ? [loss, ...(options.fetch ?? []).map((name) => names.find(name, "outputs"))]
    : names.findAll(options.fetch, "outputs", "--fetch", names.results());
  const destinations = planDestinations(options.output ?? [], fetches);
  const targets = options.target?.map((name) => names.node(name)) ?? [];
  const feeds = readFeeds(options.feed ?? [], names);

  const outputs = fetches.map(({ output }) => output);
  const compute = () => {
    for (const target of targets) session.run([], feeds, { targets: target });
    return session.run(outputs, feeds);
  };
  const explain = ({ message, code, node }: GradscopeError) => {
    if (code === "FAILED_PRECONDITION" && model.files.length === 1) {
      return `${message} (use --weights MODEL to load weights, or --target NAME to run an initializer)`;
    }
    const key = names.keyOf(node);
    return key === undefined ? message : `${message} (this is --feed ${key}=VALUE)`;
  };
  const tensors = failAs("computation", compute, explain);

  const encode = () =>
    destinations.map(({ path, format }, i) => ({ path, bytes: writeTensor(tensors[i], { format }) }));
  writeOutputs(failAs("output", encode));
  if (tensors.some(hasNonFinite)) warnOfNonFinite(session, outputs, feeds);
  const results = tensors.map((tensor, i) => ({ ...fetches[i], tensor, file: destinations.at(i)?.path }));
  if (options.json) printJson({ results: failAs("output", () => results.map(resultToJson)) });
  else printLines(failAs("output", () => results.flatMap(resultToLines)));
}

/** Pairs each output path with its format. It is called before the run, so that a wrong path fails early. */
function planDestinations(paths: string[], fetches: Named[]) {
  if (paths.length > 0 && paths.length !== fetches.length) {
    const wanted = `${counted(fetches.length, "result")} (${fetches.map(({ name }) => name).join(", ")})`;
    throw new Failure("usage", `${counted(paths.length, "output file")} for ${wanted}; give one -o for each, in order`);
  }
  if (new Set(paths.map((path) => resolve(path))).size < paths.length) {
    throw new Failure("usage", "two results would go to the same file; give each -o a name of its own");
  }
  return paths.map((path) => {
    const format = tensorFormatOf(path);
    if (!format) throw new Failure("usage", `cannot tell a format from '${path}'; end it in .npy, .csv or .json`);
    return { path, format };
  });
}

const hasNonFinite = ({ data }: Tensor): boolean =>
  (data instanceof Float32Array || data instanceof Float64Array) && !data.every(Number.isFinite);

/** Runs the graph again to find the source of a NaN or an infinity. If that run fails, it only prints a warning. */
function warnOfNonFinite(session: Session, outputs: Output[], feeds: Feeds): void {
  try {
    const found = failAs("computation", () => session.explainNonFinite(outputs, feeds));
    if (found) printWarning(found.message);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    printWarning(`a result is not finite, and the search for the cause failed: ${error.message}`);
  }
}

interface Result extends Named {
  tensor: Tensor;
  file: string | undefined;
}

function resultToJson({ name, tensor, file }: Result): object {
  return file ? { name, dtype: tensor.dtype, shape: tensor.shape, file } : { name, ...tensorToJson(tensor) };
}

function resultToLines({ label, tensor, file }: Result): string[] {
  const heading = `${label}: ${describeType(tensor)}`;
  return file ? [`${heading}, saved to ${file}`] : [heading, ...tensorToLines(tensor)];
}
