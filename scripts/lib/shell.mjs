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
    const child = spawn(program, args, { stdio: quiet ? ["ignore", "pipe", "pipe"] : "inherit" });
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
 * The path of the first of these programs that is on PATH.
 * @param {string[]} names
 */
export function findProgram(names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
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
