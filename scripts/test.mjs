// npm test [-- native | sanitize | module | page ... [a Catch2 filter, or test files]]
import { requireBrowser } from "./lib/browser.mjs";
import { buildModule, buildPage, buildPreset } from "./lib/builds.mjs";
import { announce, chooseParts, findFiles, main, run, TaskError } from "./lib/shell.mjs";
import { setUp } from "./lib/toolchain.mjs";

const SUITES = ["native", "sanitize", "module", "page"];

/**
 * @param {string} preset
 * @param {string[]} filter
 */
async function testCore(preset, filter) {
  await buildPreset(preset);
  announce(`Testing the core (${preset})`);
  await run(`build/${preset}/tests/core/gradscope_tests`, filter);
}

/**
 * Runs under the user's own Node, not the toolchain's, since that is where the module has to work.
 * @param {string} suite
 * @param {string[]} chosen
 */
async function testInNode(suite, chosen) {
  announce(`Testing the ${suite}`);
  const files = chosen.length > 0 ? chosen : findFiles(`tests/${suite}`, /\.test\.mjs$/);
  await run(process.execPath, ["--test", "--test-reporter=spec", ...files]);
}

await main(async () => {
  const { parts, rest } = chooseParts(SUITES, process.argv.slice(2));
  if (rest.length > 0 && parts === SUITES) {
    throw new TaskError(`There is no suite called "${rest[0]}". The suites are ${SUITES.join(", ")}.`);
  }
  // First, so that a missing browser is reported before the long build.
  if (parts.includes("page")) process.env.CHROME_PATH = await requireBrowser();
  await setUp();

  if (parts.includes("native")) await testCore("native", rest);
  if (parts.includes("sanitize")) await testCore("sanitize", rest);
  if (parts.includes("module") || parts.includes("page")) await buildModule();
  if (parts.includes("module")) await testInNode("module", rest);
  if (parts.includes("page")) {
    await buildPage();
    await testInNode("page", rest);
  }
});
