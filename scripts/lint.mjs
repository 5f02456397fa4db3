// npm run lint [-- format | tidy] [--fix] [files]
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { configure } from "./lib/builds.mjs";
import { announce, chooseParts, findFiles, main, run, runAll } from "./lib/shell.mjs";
import { setUp, setUpLinters } from "./lib/toolchain.mjs";

const CPP_FOLDERS = ["core", "wasm/bindings", "tests", "bench"];
const CPP_FILE = /\.(cpp|h)$/;
const CPP_FLAGS = ["-xc++", "-std=c++20", "-I.", "-Wall", "-Wextra", "-Wno-missing-field-initializers"];

/** @param {string} file */
const isBinding = (file) => file.startsWith("wasm/");

/** Everything in the native build, in its batches; the files outside that build go one by one. */
function everyTranslationUnit() {
  /** @type {{ file: string }[]} */
  const commands = JSON.parse(readFileSync("build/native/compile_commands.json", "utf8"));
  return [...commands.map(({ file }) => file), ...findFiles("wasm", /\.cpp$/)];
}

/** @param {string[]} chosen */
async function checkWithClangTidy(chosen) {
  const program = join(await setUpLinters(), "clang-tidy");
  /** @param {string[]} args */
  const tidy = (args) => () => run(program, ["--quiet", "--config-file=.clang-tidy", ...args], { quiet: true });
  announce("clang-tidy");
  await configure("native");
  const files = chosen.length > 0 ? chosen.filter((file) => CPP_FILE.test(file)) : everyTranslationUnit();
  const wasmFlags = files.some(isBinding) ? (await run("em++", ["--cflags"], { quiet: true })).trim().split(" ") : [];
  const jobs = files.map((file) =>
    tidy(isBinding(file) ? [file, "--", ...CPP_FLAGS, ...wasmFlags, "-fexceptions"] : ["-p", "build/native", file]),
  );
  await runAll(jobs, availableParallelism());
}

/**
 * @param {string[]} chosen
 * @param {boolean} fix
 */
async function checkWithClangFormat(chosen, fix) {
  const files = chosen.length > 0 ? chosen : CPP_FOLDERS.flatMap((folder) => findFiles(folder, CPP_FILE));
  const cpp = files.filter((file) => CPP_FILE.test(file));
  if (cpp.length === 0) return;
  const program = join(await setUpLinters(), "clang-format");
  announce("clang-format");
  await run(program, [...(fix ? ["-i"] : ["--dry-run", "--Werror"]), ...cpp]);
}

/**
 * @param {string[]} chosen
 * @param {boolean} fix
 */
async function checkWithBiome(chosen, fix) {
  announce("Biome");
  const options = ["--error-on-warnings", "--no-errors-on-unmatched", ...(fix ? ["--write"] : [])];
  await run("biome", ["check", ...options, ...chosen]);
}

await main(async () => {
  const { parts, rest } = chooseParts(["tidy", "format"], process.argv.slice(2));
  const fix = rest.includes("--fix");
  const chosen = rest.filter((arg) => arg !== "--fix");
  await setUp();
  await runAll([
    ...(parts.includes("tidy") ? [() => checkWithClangTidy(chosen)] : []),
    ...(parts.includes("format") ? [() => checkWithClangFormat(chosen, fix), () => checkWithBiome(chosen, fix)] : []),
  ]);
});
