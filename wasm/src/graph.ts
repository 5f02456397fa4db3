/// <reference lib="esnext.disposable" preserve="true" />
import { checkArray, checkBoolean, checkOptions, checkString, describe, explained, listOf } from "./arguments.ts";
import { type Attrs, attrsToRecords } from "./attrs.ts";
import { core } from "./core.ts";
import type { DTypeOf, OutputsLike } from "./dtype-inference.ts";
import { refuse } from "./errors.ts";
import { GraphState, type Signature } from "./graph-state.ts";
import type { DerivativeKind, OutputId } from "./native.ts";
import type { Node, NodeLike, Operand, Output, OutputLike } from "./node.ts";
import { findOp } from "./ops.ts";
import { Scope } from "./scope.ts";

export interface GraphOptions {
  /** On by default. Off, every shape is unknown and mistakes in them show when the graph runs. */
  inferShapes?: boolean;
  /** Called for each new node, in order, before the call that added it returns. */
  onNode?: (node: Node) => void;
}

export interface NodeDefinition {
  name: string;
  op: string;
  /** Outputs, or names as in a GraphDef: `"a"`, `"a:1"`, `"^a"`. */
  inputs?: readonly OutputLike[];
  attrs?: Attrs;
  device?: string;
}

export interface GradientOptions {
  /** Holds every new node; `"gradients"` by default. Gets a suffix if it is in use. */
  scope?: string;
  /** One weight per y, with its dtype and shape. By default, ones. */
  seeds?: readonly Operand[] | Exclude<Operand, readonly unknown[]>;
  /** What to do about an x that no gradient reaches; `"error"` by default. */
  unconnected?: "error" | "zero";
}

/** The scope is `"jvp"`, `"jacobian"` or `"hessian"` by default. */
export type TransformOptions = Omit<GradientOptions, "seeds">;

const TRANSFORM_OPTIONS = ["scope", "unconnected"];

/** What one call of `addGradients`, `addJvp`, `addJacobian` or `addHessian` asked for and added. */
export interface GradientCall {
  readonly kind: DerivativeKind;
  /** The name that the scope really got. */
  readonly scope: string;
  readonly ys: readonly Output[];
  readonly xs: readonly Output[];
  /** One for each x or, for a jvp, each y. */
  readonly results: readonly Output[];
  readonly nodes: readonly Node[];
  /**
   * Each forward tensor that the gradient passed through, and its gradient. For a tensor in a loop or branch, that lies
   * in the backward loop or branch.
   */
  readonly gradients: ReadonlyMap<Output, Output>;
  /** The terms of those gradients: what a node's rule gives to one of its inputs. Null stands for zero. */
  readonly contributions: readonly {
    readonly node: Node;
    readonly input: Output;
    readonly gradient: Output | null;
    /** The axes of the node's output that the gradient was summed over, because the input was broadcast along them. */
    readonly summedAxes: readonly number[];
  }[];
}

/** Something that was assumed about a node, or could not be honoured. */
export interface Warning {
  readonly node: Node;
  readonly message: string;
}

const NO_BYTES = new Uint8Array();

/** Owns nodes, and only grows. A call that fails leaves it as it was. */
export class Graph {
  readonly #state: GraphState;
  readonly #root = new Scope(this, 0);

  constructor(options?: GraphOptions) {
    const { inferShapes = true, onNode } = checkOptions(options, ["inferShapes", "onNode"], "Graph");
    if (onNode !== undefined && typeof onNode !== "function") {
      refuse(`onNode must be a function, not ${describe(onNode)}`);
    }
    this.#state = new GraphState(this.#root, checkBoolean(inferShapes, "inferShapes"), onNode);
  }

  get root(): Scope {
    return this.#root;
  }

  /** The top-level nodes so far, in order of creation or of the file. */
  get nodes(): readonly Node[] {
    return this.#state.nodes;
  }

  /** Those of the SavedModel or MetaGraphDef that it was read from, by name. */
  get signatures(): Readonly<Record<string, Signature>> {
    return this.#state.signatures;
  }

  /** Every call that added derivatives, in order. */
  get gradientCalls(): GradientCall[] {
    const state = this.#state;
    const calls = core().listGradientCalls(state.handle);
    return calls.map(({ kind, scope, ys, xs, results, nodes }, position) => {
      const [gradients, contributions] = core().listGradients(state.handle, position);
      return {
        kind,
        scope,
        ys: this.#outputs(ys),
        xs: this.#outputs(xs),
        results: this.#outputs(results),
        nodes: nodes.map((id) => state.node(id)),
        gradients: new Map(gradients.map(([forward, gradient]) => [state.output(forward), state.output(gradient)])),
        contributions: contributions.map(({ node, input, gradient, summedAxes }) => ({
          node: state.node(node),
          input: state.output(input),
          gradient: gradient && state.output(gradient),
          summedAxes,
        })),
      };
    });
  }

  /** The nodes, at any depth, that a drawing can leave out: those that pass tensors on, and those that compute sizes. */
  get auxiliaryNodes(): { identities: Node[]; shapeArithmetic: Node[] } {
    const lists = core().listAuxiliaryNodes(this.#state.handle);
    const [identities, shapeArithmetic] = lists.map((ids) => ids.map((id) => this.#state.node(id)));
    return { identities, shapeArithmetic };
  }

  /** What a user most likely wants to differentiate: the graph's loss, or else its main float result. */
  get defaultOutput(): Output | null {
    const found = core().defaultOutput(this.#state.handle);
    return found && this.#state.output(found);
  }

  /** What was asked for and not done: a custom gradient that the file lacks, a variable that `minimize` cannot reach. */
  get warnings(): Warning[] {
    return core()
      .listWarnings(this.#state.handle)
      .map(([id, message]) => ({ node: this.#state.node(id), message }));
  }

  /** Throws NOT_FOUND if there is no such node. */
  node(name: NodeLike): Node {
    return this.#state.node(core().findNode(this.#state.handle, this.#state.reference(name, "a node")));
  }

  /**
   * The tensor that a name stands for: a node's first output, `"node:1"`, or an input, output, variable or layer under
   * its author's name. Throws NOT_FOUND if there is none.
   */
  output(name: OutputLike): Output {
    return this.#state.output(core().resolveOutput(this.#state.handle, this.#state.reference(name, "a tensor")));
  }

  /** Adds a node under exactly this name. */
  addNode(definition: NodeDefinition): Node {
    const given = checkOptions(definition, ["name", "op", "inputs", "attrs", "device"], "addNode");
    const name = checkString(given.name, "a node's name");
    const inputName = (input: unknown) => {
      this.#state.reference(input, "an input");
      return String(input);
    };
    const toRecord = () => {
      const op = checkString(given.op, "its op");
      const inputs = checkArray(given.inputs ?? [], "inputs").map(inputName);
      const device = checkString(given.device ?? "", "its device");
      return { name, op, inputs, device, attrs: attrsToRecords(given.attrs, findOp(op)), extra: NO_BYTES };
    };
    const id = core().addNode(this.#state.handle, explained(name, toRecord, name));
    this.#state.grew();
    return this.#state.node(id);
  }

  /** Adds the nodes that compute the gradient of the weighted sum of `ys`, and returns one Output per x. */
  addGradients<const Xs extends OutputLike | readonly OutputLike[]>(
    ys: OutputLike | readonly OutputLike[],
    xs: Xs,
    options?: GradientOptions,
  ): OutputsLike<Xs> {
    const { seeds, ...rest } = checkOptions(options, ["scope", "seeds", "unconnected"], "addGradients");
    return this.#addDerivative("gradient", listOf(ys), listOf(xs), seeds, rest) as OutputsLike<Xs>;
  }

  /** Forward mode: how each y changes when each x moves along its tangent. Returns one Output per y. */
  addJvp<const Ys extends OutputLike | readonly OutputLike[]>(
    ys: Ys,
    xs: OutputLike | readonly OutputLike[],
    tangents: Operand | readonly Operand[],
    options?: TransformOptions,
  ): OutputsLike<Ys> {
    return this.#addDerivative(
      "jvp",
      listOf(ys),
      listOf(xs),
      tangents,
      checkOptions(options, TRANSFORM_OPTIONS, "addJvp"),
    ) as OutputsLike<Ys>;
  }

  /** The slope of each element of `y` for each element of `x`, with the shape of `y` followed by that of `x`. */
  addJacobian<X extends OutputLike>(y: OutputLike, x: X, options?: TransformOptions): Output<DTypeOf<X>> {
    return this.#addDerivative(
      "jacobian",
      [y],
      [x],
      undefined,
      checkOptions(options, TRANSFORM_OPTIONS, "addJacobian"),
    )[0] as Output<DTypeOf<X>>;
  }

  /** The second derivatives of a scalar `y`, with the shape of `x` twice. */
  addHessian<X extends OutputLike>(y: OutputLike, x: X, options?: TransformOptions): Output<DTypeOf<X>> {
    return this.#addDerivative(
      "hessian",
      [y],
      [x],
      undefined,
      checkOptions(options, TRANSFORM_OPTIONS, "addHessian"),
    )[0] as Output<DTypeOf<X>>;
  }

  #addDerivative(
    kind: DerivativeKind,
    ys: readonly unknown[],
    xs: readonly unknown[],
    seeds: unknown,
    { scope, unconnected = "error" }: TransformOptions,
  ): Output[] {
    const state = this.#state;
    if (unconnected !== "error" && unconnected !== "zero") {
      refuse(`unconnected must be "error" or "zero", not ${describe(unconnected)}`);
    }
    const toSeed = (seed: unknown, i: number) =>
      explained(`${kind === "jvp" ? "tangent" : "seed"} ${i}`, () => state.operand(seed));
    const results = core().addDerivative(state.handle, {
      kind,
      ys: state.references(ys, "a y"),
      xs: state.references(xs, "an x"),
      scope: scope === undefined ? undefined : checkString(scope, "a gradient scope's name"),
      seeds: seeds === undefined ? undefined : listOf(seeds).map(toSeed),
      unconnected,
    });
    state.grew();
    return this.#outputs(results);
  }

  /**
   * Calls `use`, takes back every node that it added, and gives its result. Meanwhile the nodes can be run like any
   * others, but `onNode` is not told of them.
   */
  scratch<Result>(use: () => Result): Result {
    if (typeof use !== "function") refuse(`scratch takes a function, not ${describe(use)}`);
    return this.#state.scratch(use);
  }

  /** Frees the graph, once its sessions are disposed too. Harmless to repeat. */
  dispose(): void {
    this.#state.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get state(): GraphState {
    return this.#state;
  }

  #outputs(ids: OutputId[]): Output[] {
    return ids.map((id) => this.#state.output(id));
  }
}
