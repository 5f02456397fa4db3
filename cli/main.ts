#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { init } from "gradscope";
import manifest from "../package.json" with { type: "json" };
import { addDiagnose } from "./diagnose.ts";
import { EXIT, Failure } from "./failure.ts";
import { addGrad } from "./grad.ts";
import { addRun } from "./run.ts";
import { addServe } from "./serve.ts";
import { addShow } from "./show.ts";
import { printError, printText } from "./terminal.ts";

const NOTES = `
FILE is an ONNX model (.onnx), a GraphDef (.pb, .pbtxt), a SavedModel (its
folder or saved_model.pb) or a .meta. Weights that lie beside it are loaded.
A tensor's name is that of an input, an output, a layer, a weight or a node;
show lists them.

Example:
  gradscope show model
  gradscope diagnose model
  gradscope run model --feed x=batch.npy

Exit codes:
  ${EXIT.usage}  a wrong command line
  ${EXIT.input}  a file, name or feed that cannot be read
  ${EXIT.computation}  the run or the gradient failed
  ${EXIT.output}  cannot write the output, or cannot serve
  ${EXIT.findings}  diagnose has findings`;

function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (error instanceof Failure) {
    printError(error.message, error.details);
    return error.exitCode;
  }
  printError(`${error}. This is a fault in gradscope; please report it with the command that you ran.`);
  return EXIT.fault;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // The reader of the pipe, such as `head`, has closed it, which is not an error.
  if (error.code === "EPIPE") process.exit();
  printError(`cannot print the output: ${error.message}`);
  process.exit(EXIT.output);
});
// A failure of stderr cannot be reported anywhere, and need not stop the command.
process.stderr.on("error", () => {});

const program = new Command("gradscope")
  .configureOutput({ writeOut: printText })
  .description("See, diagnose, differentiate and run TensorFlow graphs and ONNX models.")
  .version(manifest.version)
  .addHelpText("after", NOTES)
  .showHelpAfterError("Add --help for the options and an example.")
  .exitOverride()
  .hook("preAction", () => init());
for (const add of [addShow, addDiagnose, addRun, addGrad, addServe]) add(program);

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
