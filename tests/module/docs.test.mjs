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

const commentedOutput = (code) => [...code.matchAll(/console\.log\(.*\); \/\/ (.*)$/gm)].map((match) => match[1]);

/** A sample that imports gradscope starts a program; any other continues the one before it. */
function programsIn(markdown) {
  const programs = [];
  for (const { 1: code, 2: shown, index } of markdown.matchAll(/^```js\n(.*?)^```\n(?:\n```text\n(.*?)\n```)?/gms)) {
    if (EXCERPT.test(code)) continue;
    if (programs.length === 0 || code.includes('from "gradscope"'))
      programs.push({ code: "", promised: [], line: markdown.slice(0, index).split("\n").length });
    programs.at(-1).code += code;
    programs.at(-1).promised.push(...commentedOutput(code), ...(shown?.split("\n") ?? []));
  }
  return programs;
}

const anchorsIn = (markdown) =>
  Array.from(markdown.matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("the README has a sample that states its output", () => {
  assert.ok(programsIn(read("README.md")).some(({ promised }) => promised.length > 0));
});

test("an excerpt is in the file that it names", () => {
  const squeezed = (code) => code.replaceAll(/\s+/g, " ").trim();
  const samples = pages.flatMap((page) => [...read(page).matchAll(/^```\w+\n(.*?)^```/gms)]);
  const excerpts = samples.map(([, code]) => EXCERPT.exec(code)).filter(Boolean);
  assert.ok(excerpts.length > 0);
  for (const [, file, code] of excerpts) assert.ok(squeezed(read(file)).includes(squeezed(code)), `${file}: ${code}`);
});

for (const page of pages) {
  for (const { code, promised, line } of programsIn(read(page))) {
    test(`the sample at ${page}:${line} runs and prints what it says`, () => {
      const options = { cwd: root, input: code, encoding: "utf8", env: { ...process.env, FORCE_COLOR: "0" } };
      const printed = execFileSync(process.execPath, ["--input-type=module"], options).split("\n");
      assert.deepEqual(
        printed.filter((text) => promised.includes(text)),
        promised,
        `It printed:\n${printed.join("\n")}`,
      );
    });
  }

  test(`the links in ${page} lead to files and headings`, () => {
    const prose = read(page).replaceAll(/```.*?```|`.*?`/gs, "");
    const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(root, target)) || (anchor && !anchorsIn(read(target)).includes(anchor));
    });
    assert.deepEqual(
      broken.map(([link]) => link),
      [],
    );
  });
}
