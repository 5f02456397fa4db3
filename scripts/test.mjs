// npm test [-- native | sanitize | module | page | package | runtimes ... [a Catch2 filter, or test files]]
import { availableParallelism } from "node:os";
import { requireBrowser } from "./lib/browser.mjs";
import { buildModule, buildPage, buildPreset } from "./lib/builds.mjs";
import { announce, chooseParts, findFiles, main, run, runAll, TaskError } from "./lib/shell.mjs";
import { installPackages, setUp } from "./lib/toolchain.mjs";

const SUITES = ["native", "sanitize", "module", "page", "package", "runtimes"];

/**
 * @param {string} preset
 * @param {string[]} filter
 */
async function testCore(preset, filter) {
  const report = await run(`build/${preset}/tests/core/gradscope_tests`, filter, { quiet: true });
  announce(`Tested the core (${preset})`);
  console.log(report.trim());
}

/**
 * Runs under the user's own Node, not the toolchain's, since that is where the module has to work.
 * @param {string} suite
 * @param {string[]} chosen
 */
async function testInNode(suite, chosen) {
  announce(`Testing the ${suite}`);
  const files = chosen.length > 0 ? chosen : findFiles(`tests/${suite}`, /\.test\.mjs$/);
  // By default Node leaves one core free, which is half of a small machine.
  const concurrency = `--test-concurrency=${availableParallelism()}`;
  await run(process.execPath, ["--test", "--test-reporter=spec", concurrency, ...files]);
}

await main(async () => {
  const { parts, rest } = chooseParts(SUITES, process.argv.slice(2));
  if (rest.length > 0 && parts === SUITES) {
    throw new TaskError(`There is no suite called "${rest[0]}". The suites are ${SUITES.join(", ")}.`);
  }
  /** @param {string[]} suites */
  const wants = (...suites) => suites.some((suite) => parts.includes(suite));
  // The sanitized build runs the same tests as the plain one, which is quicker only when it is the one build.
  const preset = wants("sanitize") ? "sanitize" : "native";
  process.env.GRADSCOPE_PRESET = preset;
  // First, so that a missing browser is reported before the long build.
  if (wants("page", "package")) process.env.CHROME_PATH = await requireBrowser();
  await setUp();

  if (wants("native", "sanitize", "package")) await buildPreset(preset);
  // The sanitized tests are slow and use one core, so the wasm builds meanwhile.
  const together = [
    ...(wants("native", "sanitize") ? [() => testCore(preset, rest)] : []),
    ...(wants("module", "page", "package", "runtimes") ? [buildModule] : []),
  ];
  await runAll(together, together.length);
  if (wants("module")) await testInNode("module", rest);
  if (wants("page", "package")) await buildPage();
  if (wants("page")) await testInNode("page", rest);
  if (wants("package")) await testInNode("package", rest);
  // This suite installs another runtime, and so runs only if it is named.
  if (wants("runtimes") && parts !== SUITES) {
    await installPackages("bench/engines");
    await testInNode("runtimes", rest);
  }
});
