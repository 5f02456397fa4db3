/// <reference lib="esnext.disposable" preserve="true" />
import { checkArray, checkBoolean, checkOptions, checkString, describe, listOf, withErrorPrefix } from "./arguments.ts";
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
  /** Shapes are inferred by default. If this is false, every shape is unknown and shape errors appear only in a run. */
  inferShapes?: boolean;
  /** Is called for each new node, in order, before the call that added the node returns. */
  onNode?: (node: Node) => void;
}

export interface NodeDefinition {
  name: string;
  op: string;
  /** Each input is an Output, or a name as in a GraphDef: `"a"`, `"a:1"` or `"^a"`. */
  inputs?: readonly OutputLike[];
  attrs?: Attrs;
  device?: string;
}

export interface GradientOptions {
  /** Names the scope of the new nodes; the default is `"gradients"`. A name that is in use gets a suffix. */
  scope?: string;
  /** Each y is weighted by its seed, which has that y's dtype and shape. The default is all ones. */
  seeds?: readonly Operand[] | Exclude<Operand, readonly unknown[]>;
  /** An x that no gradient reaches is an error by default. With `"zero"`, its gradient is zeros. */
  unconnected?: "error" | "zero";
}

/** The default scope is `"jvp"`, `"jacobian"` or `"hessian"`, after the method that takes these options. */
export type TransformOptions = Omit<GradientOptions, "seeds">;

const TRANSFORM_OPTIONS = ["scope", "unconnected"];

/** Records what one call of `addGradients`, `addJvp`, `addJacobian` or `addHessian` asked for and added. */
export interface GradientCall {
  readonly kind: DerivativeKind;
  /** Names the scope of the new nodes, with any suffix that made it unique. */
  readonly scope: string;
  readonly ys: readonly Output[];
  readonly xs: readonly Output[];
  /** Holds one result for each x or, for a jvp, for each y. */
  readonly results: readonly Output[];
  readonly nodes: readonly Node[];
  /**
   * Maps each forward tensor that the gradient passed through to its gradient. The gradient of a tensor in a loop or
   * branch lies in the backward loop or branch.
   */
  readonly gradients: ReadonlyMap<Output, Output>;
  /** Lists the terms of those gradients. Each is what a node's rule gives to one input, and null stands for zero. */
  readonly contributions: readonly {
    readonly node: Node;
    readonly input: Output;
    readonly gradient: Output | null;
    /** The gradient was summed over these axes of the node's output, because the input was broadcast along them. */
    readonly summedAxes: readonly number[];
  }[];
}

/** Reports an assumption about a node, or a request that could not be honoured. */
export interface Warning {
  readonly node: Node;
  readonly message: string;
}

const NO_BYTES = new Uint8Array();

/** A graph owns nodes, and only grows. A call that fails leaves the graph as it was. */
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

  /** Lists the top-level nodes, in the order of their creation or of the file. */
  get nodes(): readonly Node[] {
    return this.#state.nodes;
  }

  /** Holds the signatures, by name, of the SavedModel or MetaGraphDef that the graph was read from. */
  get signatures(): Readonly<Record<string, Signature>> {
    return this.#state.signatures;
  }

  /** Lists every call that added derivatives, in order. */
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

  /** Lists the nodes, at any depth, that a drawing can leave out because they only pass tensors on or compute sizes. */
  get auxiliaryNodes(): { identities: Node[]; shapeArithmetic: Node[] } {
    const lists = core().listAuxiliaryNodes(this.#state.handle);
    const [identities, shapeArithmetic] = lists.map((ids) => ids.map((id) => this.#state.node(id)));
    return { identities, shapeArithmetic };
  }

  /** Guesses the tensor to differentiate, which is the graph's loss or else its main float result. */
  get defaultOutput(): Output | null {
    const found = core().defaultOutput(this.#state.handle);
    return found && this.#state.output(found);
  }

  /** Lists requests that were not met, such as a custom gradient that the file lacks or an untrained variable. */
  get warnings(): Warning[] {
    return core()
      .listWarnings(this.#state.handle)
      .map(([id, message]) => ({ node: this.#state.node(id), message }));
  }

  /** Finds a node by name. Throws NOT_FOUND if there is no such node. */
  node(name: NodeLike): Node {
    return this.#state.node(core().findNode(this.#state.handle, this.#state.reference(name, "a node")));
  }

  /**
   * Finds a tensor by name. The name may be a node's, for its first output; `"node:1"`; or the author's name for an
   * input, output, variable or layer. Throws NOT_FOUND if there is no such tensor.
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
    const id = core().addNode(this.#state.handle, withErrorPrefix(name, toRecord, name));
    this.#state.notifyNodesAdded();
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

  /**
   * Adds a forward-mode derivative: how each y changes as the xs move along their tangents. Returns one Output per y.
   */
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

  /** Adds the derivative of each element of `y` by each element of `x`. Its shape is that of `y`, then that of `x`. */
  addJacobian<X extends OutputLike>(y: OutputLike, x: X, options?: TransformOptions): Output<DTypeOf<X>> {
    return this.#addDerivative(
      "jacobian",
      [y],
      [x],
      undefined,
      checkOptions(options, TRANSFORM_OPTIONS, "addJacobian"),
    )[0] as Output<DTypeOf<X>>;
  }

  /** Adds the second derivatives of a scalar `y`. The result has the shape of `x` twice over. */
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
      withErrorPrefix(`${kind === "jvp" ? "tangent" : "seed"} ${i}`, () => state.operand(seed));
    const results = core().addDerivative(state.handle, {
      kind,
      ys: state.references(ys, "a y"),
      xs: state.references(xs, "an x"),
      scope: scope === undefined ? undefined : checkString(scope, "a gradient scope's name"),
      seeds: seeds === undefined ? undefined : listOf(seeds).map(toSeed),
      unconnected,
    });
    state.notifyNodesAdded();
    return this.#outputs(results);
  }

  /**
   * Calls `use`, removes every node that it added, and returns its result. Until then those nodes can be run like any
   * others, but `onNode` is not called for them.
   */
  scratch<Result>(use: () => Result): Result {
    if (typeof use !== "function") refuse(`scratch takes a function, not ${describe(use)}`);
    return this.#state.scratch(use);
  }

  /** Frees the graph, once its sessions are disposed too. Calling it again does nothing. */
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
