import type { Graph, Node, Output, Signature } from "gradscope";
import { Failure, failAs } from "./failure.ts";

type Side = keyof Signature;

/** An output, and what the user calls it. */
export interface Named {
  name: string;
  output: Output;
}

function chooseSignature({ signatures }: Graph, name: string | undefined): Signature | undefined {
  const known = Object.keys(signatures);
  if (name === undefined) return known.length === 1 ? signatures[known[0]] : signatures.serving_default;
  if (known.includes(name)) return signatures[name];
  throw new Failure("input", `there is no signature '${name}'; the file has ${known.join(", ") || "none"}`);
}

/** Looks up what was typed: first among a signature's keys, then among the graph's nodes. */
export class Names {
  readonly #graph: Graph;
  readonly #signature: Signature | undefined;

  constructor(graph: Graph, signature: string | undefined) {
    this.#graph = graph;
    this.#signature = chooseSignature(graph, signature);
  }

  /** `side` settles a key that is both an input and an output. */
  find(name: string, side: Side): Named {
    const keys = [...this.#keys(side), ...this.#keys(side === "inputs" ? "outputs" : "inputs")];
    const key = keys.find((each) => each.name === name);
    if (key) return key;
    const output = this.node(name, side).outputs[Number(/:(\d+)$/.exec(name)?.[1] ?? 0)];
    if (output) return { name, output };
    throw new Failure("input", `'${name}' gives no tensor; to run it for its effect, use run --target`);
  }

  /** What `flag` named or, without any, that side of the signature. */
  findAll(names: string[] | undefined, side: Side, flag: string): Named[] {
    const found = names?.map((name) => this.find(name, side)) ?? this.#keys(side);
    if (found.length > 0) return found;
    const known = Object.keys(this.#graph.signatures);
    const alternative = known.length > 1 ? `, or --signature with one of ${known.join(", ")}` : "";
    throw new Failure("usage", `give ${flag} NAME${alternative}; "gradscope show" lists the names`);
  }

  node(name: string, side?: Side): Node {
    const keys = side ? this.#keys(side).map((key) => key.name) : [];
    const hint = keys.length > 0 ? ` (the signature's ${side}: ${keys.join(", ")})` : "";
    return failAs(
      "input",
      () => this.#graph.node(name),
      ({ message }) => message + hint,
    );
  }

  /** The key under which a node is fed, if it has one. */
  keyOf(node: string | undefined): string | undefined {
    return this.#keys("inputs").find(({ output }) => output.node.name === node)?.name;
  }

  #keys(side: Side): Named[] {
    return Object.entries(this.#signature?.[side] ?? {}).map(([name, output]) => ({ name, output }));
  }
}
