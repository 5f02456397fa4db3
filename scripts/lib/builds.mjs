import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { gzipSync } from "node:zlib";
import { orderFunctions } from "./order-functions.mjs";
import { announce, run, TaskError } from "./shell.mjs";

const WASM_BUDGET_KB = 600;
const FIRST_LINK = "With a new toolchain, the link also builds Emscripten's libraries, and is silent for some minutes.";
const MODULE_OPTIONS = [
  "--bundle",
  "--format=esm",
  "--target=es2022",
  // A smaller file is parsed sooner. The names stay, for stack traces.
  "--minify-whitespace",
  "--minify-syntax",
  "--line-limit=200",
  "--external:node:*",
  "--log-level=warning",
];

/**
 * @param {string} preset a name in CMakePresets.json
 * @param {string[]} [options]
 */
export async function configure(preset, options = []) {
  const args = ["--preset", preset, ...options];
  if (preset === "wasm") await run("emcmake", ["cmake", ...args], { quiet: true });
  else await run("cmake", args, { quiet: true });
}

/**
 * @param {string} preset
 * @param {string[]} [options]
 */
export async function buildPreset(preset, options) {
  announce(`Building the core (${preset})`);
  await configure(preset, options);
  if (preset === "wasm" && !existsSync("wasm/generated/core.wasm")) console.log(FIRST_LINK);
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  await run("cmake", ["--build", "--preset", preset, "--parallel", jobs]);
}

/** Writes dist/: the bundled module, its types, the wasm and the command line. */
export async function buildModule() {
  const quick = process.env.GRADSCOPE_QUICK_LINK === "1";
  await buildPreset("wasm", [`-DGRADSCOPE_QUICK_LINK=${quick}`]);
  await bundleModule();
  if (!quick) await orderFunctions("dist/core.wasm");

  const kilobytes = gzipSync(readFileSync("dist/core.wasm"), { level: 9 }).length / 1000;
  console.log(`dist/core.wasm: ${kilobytes.toFixed(1)} KB gzipped${quick ? " (quick link)" : ""}`);
  if (!quick && kilobytes > WASM_BUDGET_KB) throw new TaskError(`The wasm is over its ${WASM_BUDGET_KB} KB budget.`);
}

/** The part of the module's build that needs no C++ compiler. */
export async function bundleModule() {
  announce("Building the module");
  await run("node", ["wasm/generate.mjs"]);
  await run("node", ["wasm/generate-protobuf.mjs"]);
  rmSync("dist", { recursive: true, force: true });
  await run("esbuild", [...MODULE_OPTIONS, "wasm/src/index.ts", "--outfile=dist/index.js"]);
  await bundleForNode();
  await run("tsc", ["--project", "tsconfig.types.json"]);
  writeFileSync("dist/index.d.ts", 'export * from "./types/src/index.js";\n');
  copyFileSync("wasm/generated/core.wasm", "dist/core.wasm");
  await bundleCommandLine();
}

/**
 * Bundles the module again, with the file formats in a file that is read only when one is used. That needs a `require` that
 * takes ES modules, so package.json gives this build only to a Node that has one (`module-sync`), and never to a bundler.
 */
async function bundleForNode() {
  await run("esbuild", [
    ...MODULE_OPTIONS,
    "node=wasm/src/index.ts",
    "file-formats=wasm/src/file-formats.ts",
    "--external:./file-formats.js",
    "--external:./tensorflow/checkpoint.js",
    "--splitting",
    '--banner:js=const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);',
    "--outdir=dist",
  ]);
  // As an entry point of its own, this would cut the shared code into two files, and slow every start.
  mkdirSync("dist/tensorflow");
  writeFileSync("dist/tensorflow/checkpoint.js", 'export { CheckpointReader } from "../file-formats.js";\n');
}

/** Its libraries go inside, so that the package depends on nothing. They are CommonJS, and expect its `require`. */
async function bundleCommandLine() {
  await run("esbuild", [
    "cli/main.ts",
    "--bundle",
    "--format=esm",
    "--platform=node",
    "--target=node20",
    "--external:gradscope",
    '--banner:js=import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
    "--outfile=dist/cli.js",
    "--log-level=warning",
  ]);
}

/** Writes web/dist/, from the module in dist/. */
export async function buildPage() {
  announce("Building the page");
  await run("vite", ["build", "web"]);
}
