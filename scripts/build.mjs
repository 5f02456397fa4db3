// npm run build [-- module | page]
import { buildModule, buildPage } from "./lib/builds.mjs";
import { chooseParts, main, TaskError } from "./lib/shell.mjs";
import { setUp } from "./lib/toolchain.mjs";

await main(async () => {
  const { parts, rest } = chooseParts(["module", "page"], process.argv.slice(2));
  if (rest.length > 0) throw new TaskError(`There is no part called "${rest[0]}". Name module, page or neither.`);
  await setUp();
  if (parts.includes("module")) await buildModule();
  if (parts.includes("page")) await buildPage();
});
