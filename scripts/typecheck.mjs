// npm run typecheck
import { existsSync } from "node:fs";
import { buildModule } from "./lib/builds.mjs";
import { announce, main, run } from "./lib/shell.mjs";
import { setUp } from "./lib/toolchain.mjs";

await main(async () => {
  await setUp();
  // The builders' types are generated from the built core.
  if (!existsSync("dist/index.d.ts")) await buildModule();
  announce("Checking types");
  await run("tsc", ["--project", "tsconfig.json"]);
  await run("tsc", ["--project", "web/tsconfig.json"]);
});
