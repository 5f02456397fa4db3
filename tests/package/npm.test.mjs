// The tarball, installed in an empty project outside the checkout.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { build, preview } from "vite";
import { requireBrowser } from "../../scripts/lib/browser.mjs";

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const project = mkdtempSync(join(tmpdir(), "gradscope-package-"));
after(() => rmSync(project, { recursive: true }));

const write = (name, text) => writeFileSync(join(project, name), text);
const run = (program, args, options) =>
  execFileSync(program, args, { cwd: project, encoding: "utf8", ...options }).trim();
/** With nothing on PATH, so no compiler either. */
const runAlone = (...args) => run(process.execPath, args, { env: { PATH: "" } });
const CLI = "node_modules/.bin/gradscope";

write("package.json", '{ "type": "module" }');
run("npm", ["pack", checkout, "--ignore-scripts", "--silent"]);
const tarball = readdirSync(project).find((name) => name.endsWith(".tgz"));
run("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${tarball}`]);

const program = (from, options = "") => `import { Graph, init, Session } from "${from}";
await init(${options});
const graph = new Graph();
const x = graph.root.withOpName("x").placeholder("float32", []);
const [dx] = graph.addGradients([graph.root.square(graph.root.square(x))], [x]);
const slope = new Session(graph).run([dx], { x: 3 })[0].data[0];
`;

test("the module runs in Node", () => {
  write("main.js", `${program("gradscope")} console.log(String(slope));`);
  assert.equal(runAlone("main.js"), "108");
});

const readsCsv = `${program("gradscope")}
import { readTensor } from "gradscope";
console.log(String(slope));
console.log(readTensor(Buffer.from("1,2")).data.join());`;

test("Node reads the code for file formats only when a format is used", {
  skip: !process.features.require_module,
}, () => {
  write("main.js", readsCsv);
  assert.equal(runAlone("main.js"), "108\n1,2");

  const formats = join(project, "node_modules/gradscope/dist/file-formats.js");
  renameSync(formats, `${formats}.away`);
  const { stdout, stderr } = spawnSync(process.execPath, ["main.js"], { cwd: project, encoding: "utf8" });
  renameSync(`${formats}.away`, formats);
  assert.equal(stdout, "108\n");
  assert.match(stderr, /file-formats\.js/);
});

test("the build for Node restores a checkpoint", () => {
  const stem = join(checkout, "tests/module/fixtures/dtypes/weights");
  write(
    "main.js",
    `${program("gradscope")}
    import { readFileSync } from "node:fs";
    graph.root.withOpName("int8").addOp("VarHandleOp", [], { dtype: "int8", shape: [null] });
    const session = new Session(graph);
    const [index, shards] = process.argv.slice(2).map((path) => readFileSync(path));
    session.restore({ index, shards });
    console.log(session.getVariables().int8.dtype);`,
  );
  assert.equal(runAlone("main.js", `${stem}.index`, `${stem}.data-00000-of-00001`), "int8");
});

test("a bundle for Node needs only the wasm beside it", () => {
  write("main.js", readsCsv);
  const options = ["--bundle", "--platform=node", "--format=esm", "--log-level=error", "--outfile=bundled/main.js"];
  run(join(checkout, "node_modules/.bin/esbuild"), ["main.js", ...options]);
  copyFileSync(join(checkout, "dist/core.wasm"), join(project, "bundled/core.wasm"));
  assert.equal(runAlone("bundled/main.js"), "108\n1,2");
});

test("its types hold under strict tsc, and catch mistakes", () => {
  const mistakes = [
    "graph.root.matMul(x, x, { transposeC: true });",
    'graph.root.placeholder("float");',
    "graph.state;",
    'new Session(graph).run([x.cast("int64")])[0].data[0].toFixed();',
  ];
  write(
    "main.ts",
    [
      program("gradscope"),
      "slope.toFixed(new Session(graph).run([x.mul(2).tanh().mean()])[0].data[0]);",
      ...mistakes.map((line) => `// @ts-expect-error\n${line}`),
    ].join("\n"),
  );
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", target: "es2022", types: [] };
  write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["main.ts"] }));
  assert.equal(run(join(checkout, "node_modules/.bin/tsc"), []), "");
});

test("the command runs a graph, and serves the page", async (t) => {
  const graph = join(checkout, "tests/module/fixtures/graph.pb");
  assert.match(runAlone(CLI, "run", graph, "--feed", "x=[[1,1]]", "--fetch", "y"), /16.*36/s);

  const server = spawn(process.execPath, [CLI, "serve", "--port", "0", "--json"], { cwd: project });
  t.after(() => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  assert.match(await (await fetch(JSON.parse(line).url)).text(), /<title>gradscope/);
});

/** Serves a folder as an isolated site, and gives the title that its page ends up with. */
async function titleOf(t, outDir) {
  const headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
  const server = await preview({
    root: project,
    logLevel: "silent",
    build: { outDir },
    preview: { host: "127.0.0.1", port: 0, headers },
  });
  const browser = await chromium.launch({ executablePath: await requireBrowser() });
  t.after(() => browser.close().then(() => server.close()));
  const page = await browser.newPage();
  await page.goto(server.resolvedUrls.local[0]);
  return (await page.waitForFunction(() => document.title, null, { timeout: 90_000 })).jsonValue();
}

const pageWith = (script) =>
  `<script>onerror = (message) => { document.title = message; };</script><script type="module">${script}</script>`;

test("the module runs in a plain script, which cannot use threads, and in its worker, which does", async (t) => {
  const withThreads = program("/node_modules/gradscope/dist/index.js", "{ threads: 2 }");
  write(
    "worker.js",
    `${withThreads}
    const { notify } = Atomics;
    let wakings = 0;
    Atomics.notify = (...args) => { wakings++; return notify(...args); };
    const ones = graph.root.withOpName("a_name_that_is_long_enough_for_TextDecoder").fill([300, 300], x);
    const [product] = new Session(graph).run(graph.root.matMul(ones, ones), { x: 1 });
    postMessage([...new Set(product.data), wakings > 0, ones.node.name.length]);`,
  );
  const report = "({ data, message }) => { document.title = message ?? [slope, ...data].join(); }";
  write(
    "index.html",
    pageWith(
      `${withThreads} const worker = new Worker("worker.js", { type: "module" }); worker.onmessage = worker.onerror = ${report};`,
    ),
  );
  assert.equal(await titleOf(t, "."), "108,300,true,42");
});

test("the module runs when Vite has bundled it", async (t) => {
  write("index.html", pageWith(`${program("gradscope")} document.title = slope;`));
  await build({ root: project, logLevel: "error" });
  assert.equal(await titleOf(t, "dist"), "108");
});
