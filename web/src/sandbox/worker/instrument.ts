// Inserts calls into a script's text, through which the sandbox watches it run. Line numbers do not change.

import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/javascript";

/** An instrumented script reaches its observer through the global of this name. */
export const OBSERVER = "__observer";

export interface Observer {
  /** Receives a function that reads the script's top-level variables by name. */
  start(read: (name: string) => unknown): void;
  /** Receives the start and the value of each top-level expression statement. */
  discard(position: number, value: unknown): void;
  /** The script calls this at the start of each trip of one of its own loops. */
  loop(line: number): void;
}

const LOOPS = new Set(["ForStatement", "WhileStatement", "DoStatement"]);

/** Returns the instrumented text and the names of all variables. A script with a syntax error is returned unchanged. */
export function instrument(script: string): { text: string; names: string[] } {
  const insertions: [position: number, text: string][] = [];
  const names = new Set<string>();
  let isValid = true;

  /** Returns the part of a syntax node to wrap, and the text to put before and after it. */
  function wrapping(node: SyntaxNode): [SyntaxNode | null, string, string] | undefined {
    if (node.name === "ExpressionStatement" && node.parent?.name === "Script")
      return [node.firstChild, `${OBSERVER}.discard(${node.from},(`, "))"];
    if (!LOOPS.has(node.name)) return undefined;
    const line = script.slice(0, node.from).split("\n").length;
    const body = node.name === "DoStatement" ? node.getChild("Statement") : node.lastChild;
    return [body, `{${OBSERVER}.loop(${line});`, "}"];
  }

  parser.parse(script).iterate({
    enter({ node }) {
      isValid &&= !node.type.isError;
      if (node.name === "VariableDefinition") names.add(script.slice(node.from, node.to));
      // `const { loss } = …` defines its variable by a property's name.
      if (node.name === "PatternProperty" && node.firstChild)
        names.add(script.slice(node.firstChild.from, node.firstChild.to));
      const [part, before = ""] = wrapping(node) ?? [];
      if (part) insertions.push([part.from, before]);
    },
    leave({ node }) {
      const [part, , after = ""] = wrapping(node) ?? [];
      if (part) insertions.push([part.to, after]);
    },
  });
  if (!isValid) return { text: script, names: [] };

  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([position, text], i) => script.slice(insertions[i - 1]?.[0] ?? 0, position) + text);
  const start = `${OBSERVER}.start(function(){return eval(arguments[0])});`;
  return {
    text: start + pieces.join("") + script.slice(insertions.at(-1)?.[0] ?? 0),
    names: [...names].filter((name) => /^[\p{ID_Continue}$]+$/u.test(name)),
  };
}
