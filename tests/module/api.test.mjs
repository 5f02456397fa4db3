// Pins the part of the module that the user docs show, since a program that follows them must keep working. A line may
// leave fixtures/api.txt only together with its upgrade step in CHANGELOG.md. What the docs do not show may change freely.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import * as gradscope from "../../dist/index.js";
import "./support.mjs";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** The members that a class declares in the published types, which leave out what is internal. */
function membersOf(type, file) {
  const [, body] = new RegExp(`^export declare class ${type}[ <][^\\n]*\\n(.*?)^}`, "ms").exec(
    read(`../../dist/types/src/${file}.d.ts`),
  );
  return [
    ...new Set(Array.from(body.matchAll(/^ {4}(?:get |readonly )?(\w+)[(:<]/gm), ([, name]) => `${type}.${name}`)),
  ];
}

/** The fields of those of the published interfaces that have these names. */
function fieldsOf(names) {
  const files = readdirSync(new URL("../../dist/types/src", import.meta.url), { recursive: true });
  const types = files
    .filter((file) => file.endsWith(".d.ts") && !file.startsWith("native"))
    .map((file) => read(`../../dist/types/src/${file}`));
  return [...types.join("").matchAll(/^export interface (\w+) [^\n]*\n(.*?)^}/gms)]
    .filter(([, type]) => names.includes(type))
    .flatMap(([, type, body]) =>
      Array.from(body.matchAll(/^ {4}(?:readonly )?(\w+)\??:/gm), ([, name]) => `${type}.${name}`),
    );
}

function currentApi() {
  const classes = {
    Graph: "graph",
    Model: "model/model",
    Scope: "scope",
    Session: "session",
    Snapshot: "snapshot",
    Node: "node",
    Output: "node",
    GradscopeError: "errors",
  };
  const exports = [...read("../../dist/types/src/index.d.ts").matchAll(/\{(.*?)\}/gs)].flatMap(([, names]) =>
    names.split(","),
  );
  const builders = gradscope
    .listOps()
    .filter(({ name }) => name !== "Const")
    .map(({ builder, inputs, attrs }) => {
      const positional = [...inputs, ...attrs.filter(({ required }) => required)].map(({ name }) => name);
      return [`${builder}(${positional.join(", ")})`, ...attrs.flatMap(({ option }) => option ?? [])].join(" ");
    });
  const names = exports.map((name) => name.trim().replace(/^type /, "")).filter(Boolean);
  return [
    ...names.sort(),
    ...fieldsOf(names).sort(),
    ...Object.entries(classes).flatMap(([type, file]) => membersOf(type, file).sort()),
    ...builders,
  ];
}

/** Every word in the code samples and code spans of the user docs. */
function documentedWords() {
  const pages = readdirSync(new URL("../../docs", import.meta.url), { recursive: true })
    .filter((name) => name.endsWith(".md") && !/architecture|development|cpp/.test(name))
    .map((name) => read(`../../docs/${name}`));
  return new Set(
    [read("../../README.md"), ...pages]
      .join("")
      .match(/```.*?```|`.*?`/gs)
      .join(" ")
      .match(/\w+/g),
  );
}

test("what the docs show of the module is what is pinned", () => {
  const [words, api] = [documentedWords(), currentApi()];
  const shown = api.filter((line) => words.has(/^(?:\w+\.)?(\w+)/.exec(line)[1]));
  const pinned = read("fixtures/api.txt").trim().split("\n");
  const broken = pinned.filter((line) => !api.includes(line));
  assert.deepEqual(broken, [], "Programs may rely on these.");
  assert.deepEqual(
    shown.filter((line) => !pinned.includes(line)),
    [],
    "Add these lines to fixtures/api.txt.",
  );
  assert.deepEqual(
    pinned.filter((line) => !shown.includes(line)),
    [],
    "The docs no longer show these.",
  );
});
