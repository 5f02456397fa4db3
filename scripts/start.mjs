// npm start [-- --port 8080]
import { buildModule, buildPage } from "./lib/builds.mjs";
import { announce, main, run } from "./lib/shell.mjs";
import { setUp } from "./lib/toolchain.mjs";

await main(async () => {
  await setUp();
  await buildModule();
  await buildPage();
  announce("Serving the page; Ctrl+C stops it");
  await run("vite", ["preview", "web", "--host", "127.0.0.1", ...process.argv.slice(2)]);
});
