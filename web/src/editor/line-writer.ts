// Writes a line for the script that refers to tensors as the script itself does. An automatic name such as "Const_1"
// would mean another tensor after an edit above it.

import { nodeOf } from "../sandbox/names";
import { current } from "../state/current";
import { editScript, graph, nodesByName, withLine } from "../state/graph";
import { scriptName } from "../state/names";
import { camelCase, globalWords } from "./vocabulary";

/** These JavaScript keywords are also names of ops, and cannot be names of variables. */
const KEYWORDS = ["const", "if", "while", "switch", "case"];

export class LineWriter {
  readonly #built = current.peek().build.peek().source?.script ?? "";
  /** Maps the start of an earlier statement to the variable that `append` will declare for its value. */
  readonly #declarations = new Map<number, string>();
  readonly #taken = new Set([
    ...KEYWORDS,
    ...globalWords.map(({ name }) => name),
    ...(this.#built.match(/(?<![.\w$"'])[\w$]+/g) ?? []),
  ]);

  /** Returns a variable name, based on `preferred`, that the script does not use yet. */
  newVariable(preferred: string): string {
    const base = camelCase(preferred.replace(/\W+/g, "_")).replace(/^(?=\d|$)/, "t");
    let name = base;
    for (let count = 2; this.#taken.has(name); count++) name = `${base}${count}`;
    this.#taken.add(name);
    return name;
  }

  /** Returns the expression by which the script can refer to an output. */
  refer(output: string): string {
    const node = nodesByName.value.get(nodeOf(output));
    const { holder, access = "" } = graph.value.references.get(output) ?? {};
    if (typeof holder === "string" && access === "") return holder;
    // A tensor inside a call can be reached only by its name.
    const isAutomatic =
      node?.owner === null &&
      !node.fromFile &&
      (node.gradientCall !== null || new RegExp(`(^|/)${node.op}(_\\d+)?$`).test(node.name));
    if (!isAutomatic) return JSON.stringify(scriptName(output));
    if (holder === undefined)
      throw new Error(
        `No variable holds ${node.name}, and an edit could change its name. ` +
          "Keep it in a variable, or name it with withOpName.",
      );
    if (typeof holder === "string") return holder + access;
    if (!this.#declarations.has(holder))
      this.#declarations.set(holder, this.newVariable(access === "" ? node.op : "made"));
    return this.#declarations.get(holder) + access;
  }

  /**
   * Appends the line and declares the variables that it needs. If the script then fails, throws and changes nothing.
   */
  append(line: string): Promise<void> {
    return editScript((script) => {
      let declared = script;
      for (const [position, name] of [...this.#declarations].sort(([a], [b]) => b - a)) {
        if (script.startsWith(this.#built.slice(0, position + 1)))
          declared = `${declared.slice(0, position)}const ${name} = ${declared.slice(position)}`;
      }
      return withLine(declared, line);
    });
  }
}

/** Finds the output that a variable of the script holds. */
export const outputOfVariable = (name: string): string | undefined =>
  [...graph.value.references].find(([, { holder, access }]) => holder === name && access === "")?.[0];
