// Runs every `js` sample in the README and docs/. The conventions are in docs/development.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const docs = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...docs.map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(root, page), "utf8");

const EXCERPT = /^\/\/ (\S+\/\S+)\n(.*)/s;

/** A sample that imports gradscope starts a program; any other continues the one before it. */
function programsIn(markdown) {
  const programs = [];
  for (const { 1: code, index } of markdown.matchAll(/^```js\n(.*?)^```/gms)) {
    if (EXCERPT.test(code)) continue;
    if (programs.length > 0 && !code.includes('from "gradscope"')) programs.at(-1).code += code;
    else programs.push({ code, line: markdown.slice(0, index).split("\n").length });
  }
  return programs;
}

const promisedOutput = (code) => [...code.matchAll(/console\.log\(.*\); \/\/ (.*)$/gm)].map((match) => match[1]);

test("the README has a sample that states its output", () => {
  assert.ok(programsIn(read("README.md")).some(({ code }) => promisedOutput(code).length > 0));
});

test("an excerpt is in the file that it names", () => {
  const squeezed = (code) => code.replaceAll(/\s+/g, " ").trim();
  const samples = pages.flatMap((page) => [...read(page).matchAll(/^```\w+\n(.*?)^```/gms)]);
  const excerpts = samples.map(([, code]) => EXCERPT.exec(code)).filter(Boolean);
  assert.ok(excerpts.length > 0);
  for (const [, file, code] of excerpts) assert.ok(squeezed(read(file)).includes(squeezed(code)), `${file}: ${code}`);
});

for (const page of pages) {
  for (const { code, line } of programsIn(read(page))) {
    test(`the sample at ${page}:${line} runs and prints what it says`, () => {
      const options = { cwd: root, input: code, encoding: "utf8", env: { ...process.env, FORCE_COLOR: "0" } };
      const printed = execFileSync(process.execPath, ["--input-type=module"], options).split("\n");
      const promised = promisedOutput(code);
      assert.deepEqual(
        printed.filter((text) => promised.includes(text)),
        promised,
        `It printed:\n${printed.join("\n")}`,
      );
    });
  }

  test(`the links in ${page} lead to files`, () => {
    const prose = read(page).replaceAll(/```.*?```|`.*?`/gs, "");
    const targets = [...prose.matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)].map((match) => match[1]);
    assert.deepEqual(
      targets.filter((target) => !existsSync(join(root, dirname(page), target))),
      [],
    );
  });
}
