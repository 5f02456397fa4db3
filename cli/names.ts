import type { Graph, Model, Node, Output } from "gradscope";
import { Failure, failAs } from "./failure.ts";

type Side = "inputs" | "outputs";

export interface Named {
  /** This is the name that the user typed. */
  name: string;
  /** This is the name to print. It is the model author's name for the tensor, even if the user typed the node's. */
  label: string;
  output: Output;
}

const nodeNameOf = ({ name }: Output): string => name.replace(/:0$/, "");

export const labelOf = (output: Output): string => output.authorName ?? nodeNameOf(output);

/** Lists the gradients that the graph already has, such as those that `gradscope grad` wrote into its file. */
export function gradientsOf({ gradientCalls }: Graph) {
  return gradientCalls
    .filter(({ kind }) => kind === "gradient")
    .flatMap(({ ys, xs, results }) => results.map((output, i) => ({ ys, x: xs[i], output })));
}

/** Resolves the names that the user types. The model's inputs and outputs take precedence over the graph's names. */
export class Names {
  readonly #model: Model;

  constructor(model: Model) {
    this.#model = model;
  }

  /** Finds a tensor by name. If an input and an output share the name, `side` says which is meant. */
  find(name: string, side: Side): Named {
    const keys = [...this.keys(side), ...this.keys(side === "inputs" ? "outputs" : "inputs")];
    const key = keys.find((each) => each.name === name);
    if (key) return key;
    if (this.node(name, side).outputs.length === 0) {
      throw new Failure("input", `'${name}' gives no tensor; to run it for its effect, use run --target`);
    }
    const output = failAs("input", () => this.#model.graph.output(name));
    const isNodeName = name === output.name || name === nodeNameOf(output);
    return { name, label: isNodeName ? (output.authorName ?? name) : name, output };
  }

  /** Finds the tensors that were named with `flag`, or returns `defaults` if the flag was not given. */
  findAll(names: string[] | undefined, side: Side, flag: string, defaults: Named[]): Named[] {
    const found = names?.map((name) => this.find(name, side)) ?? defaults;
    if (found.length > 0) return found;
    const known = Object.keys(this.#model.graph.signatures);
    const alternative = known.length > 1 ? `, or --signature with one of ${known.join(", ")}` : "";
    throw new Failure("usage", `give ${flag} NAME${alternative}; "gradscope show" lists the names`);
  }

  weights(): Named[] {
    const found = Object.entries(this.#model.weights).map(([name, output]) => ({ name, label: name, output }));
    if (found.length > 0) return found;
    throw new Failure("usage", "the model has no trainable weights; name a tensor with --x");
  }

  node(name: string, side?: Side): Node {
    const keys = side ? this.keys(side).map((key) => key.name) : [];
    const hint = keys.length > 0 ? ` (the signature's ${side}: ${keys.join(", ")})` : "";
    return failAs(
      "input",
      () => this.#model.graph.node(name),
      ({ message }) => message + hint,
    );
  }

  /**
   * Returns the dtype and shape that a feed for `output` must have. A variable's handle is fed the variable's value.
   */
  typeOf(output: Output): Pick<Output, "dtype" | "shape"> {
    const variables = output.dtype === "resource" ? this.#model.summary.variables : [];
    return variables.find((each) => each.output === output) ?? output;
  }

  /** Returns the name of the model input that a node provides, if it provides one. */
  keyOf(node: string | undefined): string | undefined {
    return this.keys("inputs").find(({ output }) => output.node.name === node)?.name;
  }

  keys(side: Side): Named[] {
    return Object.entries(this.#model[side]).map(([name, output]) => ({ name, label: name, output }));
  }

  /** Lists what `run` fetches by default: the model's outputs, and then the gradients that its file has. */
  results(): Named[] {
    const gradients = gradientsOf(this.#model.graph).map(({ x, output }) => {
      const name = nodeNameOf(output);
      return { name, label: `${name} (gradient for ${labelOf(x)})`, output };
    });
    return [...this.keys("outputs"), ...gradients];
  }
}
