import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** A failure that the user can act on, shown without a stack trace. */
export class TaskError extends Error {}

/**
 * Runs a script's work from the project's root.
 * @param {() => Promise<void>} work
 */
export async function main(work) {
  process.chdir(root);
  try {
    await work();
  } catch (error) {
    if (!(error instanceof TaskError)) throw error;
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}

/** @param {string} title */
export function announce(title) {
  console.log(`\n== ${title}`);
}

/**
 * Runs a program to its end. Its output goes to the terminal, unless `quiet`: then it is shown only on failure.
 * @param {string} program
 * @param {string[]} args
 * @param {{ quiet?: boolean }} [options]
 * @returns {Promise<string>} what a quiet program printed
 */
export function run(program, args, { quiet = false } = {}) {
  return new Promise((resolve, reject) => {
    // Windows runs a batch file, as conda may be, only through its command interpreter.
    const [file, ...words] = program.endsWith(".bat") ? ["cmd.exe", "/c", program, ...args] : [program, ...args];
    const child = spawn(file, words, { stdio: quiet ? ["ignore", "pipe", "pipe"] : "inherit" });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text) => {
        output += text;
      });
    }
    child.on("error", (error) => reject(new TaskError(`Cannot start ${program}: ${error.message}`)));
    child.on("close", (status) => {
      if (status === 0) resolve(output);
      else reject(new TaskError(`${output}Failed: ${[program, ...args].join(" ").slice(0, 200)}`));
    });
  });
}

/**
 * Awaits every job, `width` at a time, and then reports all the failures together.
 * @param {(() => Promise<unknown>)[]} jobs
 * @param {number} [width]
 */
export async function runAll(jobs, width = 1) {
  /** @type {string[]} */
  const failures = [];
  const queue = jobs.values();
  const drain = async () => {
    for (const job of queue) {
      await job().catch((error) => {
        if (!(error instanceof TaskError)) throw error;
        failures.push(error.message);
      });
    }
  };
  await Promise.all(Array.from({ length: width }, drain));
  if (failures.length > 0) throw new TaskError(failures.join("\n"));
}

/**
 * The path of the first of these programs that is on PATH. On Windows its file has an extension too.
 * @param {string[]} names
 * @param {string} [path]
 */
export function findProgram(names, path = process.env.PATH ?? "") {
  const files = names.flatMap((name) => ["", ".exe", ".bat"].map((extension) => name + extension));
  return files.flatMap((file) => path.split(delimiter).map((folder) => join(folder, file))).find(existsSync);
}

/**
 * The files at any depth under a folder whose paths match.
 * @param {string} folder
 * @param {RegExp} pattern
 */
export function findFiles(folder, pattern) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => join(folder, path));
  return paths.filter((path) => pattern.test(path)).sort();
}

/**
 * Splits a command line into the parts that it names first (all parts, if it names none) and the rest.
 * @param {string[]} known
 * @param {string[]} args
 */
export function chooseParts(known, args) {
  const firstOther = args.findIndex((arg) => !known.includes(arg));
  const named = firstOther === -1 ? args : args.slice(0, firstOther);
  return { parts: named.length > 0 ? named : known, rest: args.slice(named.length) };
}
