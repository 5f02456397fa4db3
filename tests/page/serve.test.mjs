// Here, and not with the other tests of the command line, because it needs the built page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { assertFails, CLI, folder } from "../module/cli-support.mjs";

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const page = readFileSync(inProject("web/dist/index.html"), "utf8");

async function serve(t, ...args) {
  const options = { cwd: folder, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn(process.execPath, [CLI, "serve", ...args, "--port", "0", "--json"], options);
  t.after(() => child.kill());
  for await (const line of createInterface(child.stdout)) return JSON.parse(line).url;
  assert.fail("serve ended without printing its address");
}

async function embeddedAt(url) {
  const served = await (await fetch(url)).text();
  const end = page.lastIndexOf("</body>");
  assert.ok(served.startsWith(page.slice(0, end)) && served.endsWith(page.slice(end)));
  const inserted = served.slice(end, end - page.length);
  const scripts = /<script type="application\/octet-stream" data-gradscope-file="([^"]*)">([^<]*)<\/script>/g;
  assert.equal(inserted.replace(scripts, ""), "");
  return [...inserted.matchAll(scripts)].map(([, path, base64]) => [path, Buffer.from(base64, "base64")]);
}

test("serve sends the page and nothing else, under its own name only", async (t) => {
  const url = await serve(t);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/$/);
  assert.deepEqual(await embeddedAt(url), []);
  assert.equal((await fetch(`${url}graph.pb`)).status, 404);
  assert.equal((await fetch(url, { method: "POST" })).status, 405);

  // fetch cannot set Host.
  const statusAs = async (host) => (await once(get(url, { headers: { host } }), "response"))[0].resume().statusCode;
  assert.equal(await statusAs("localhost:8000"), 200);
  assert.equal(await statusAs("localhost.example"), 403);

  await assertFails(`serve --port ${new URL(url).port}`, 5, /port \d+ is taken; choose another with --port/);
});

test("serve embeds a model's graph and weights", async (t) => {
  const paths = ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"];
  assert.deepEqual(
    await embeddedAt(await serve(t, "dense")),
    paths.map((path) => [path, readFileSync(join(folder, "dense", path))]),
  );
});

test("serve keeps a file's name as text", async (t) => {
  cpSync(join(folder, "graph.pb"), join(folder, '"><b>&$&.pb'));
  const [[path]] = await embeddedAt(await serve(t, '"><b>&$&.pb'));
  assert.equal(path, "&#34;&#62;&#60;b&#62;&#38;$&#38;.pb");
});

test("serve refuses a file that is no graph", () =>
  assertFails("serve dense/expected.json", 3, /Expected a TensorFlow/));

test("serve says when the page is not built", async () => {
  for (const path of ["package.json", "dist"]) cpSync(inProject(path), join(folder, "bare", path), { recursive: true });
  await assertFails("serve", 5, /the page is not built.*npm run build/, join(folder, "bare/dist/cli.js"));
});
