import { Builders, SIGNATURES } from "../generated/builders.ts";
import {
  checkArray,
  checkBoolean,
  checkOptions,
  checkString,
  isPlainObject,
  listOf,
  withErrorPrefix,
} from "./arguments.ts";
import { type Attrs, attrsToRecords } from "./attrs.ts";
import {
  type BackwardBuilder,
  type BodyBuilder,
  buildBodies,
  checkCallback,
  trackArrayResult,
} from "./body-builders.ts";
import { core } from "./core.ts";
import type { DTypeOf } from "./dtype-inference.ts";
import { refuse } from "./errors.ts";
import type { Graph } from "./graph.ts";
import { isPartOfGraph } from "./graph-state.ts";
import { type Loss, type LossKind, type LossOptions, lossRequest } from "./losses.ts";
import type { BodyCallback, Handle, NodeId, OperandRecord, OpRecord, OutputId, ScopeId } from "./native.ts";
import type { Node, NodeLike, Operand, Output, OutputLike } from "./node.ts";
import { findOp } from "./ops.ts";
import { type DType, type FloatDType, isTensorObject, type Shape, type TensorLike, toValue } from "./tensor.ts";
import { type MinimizeOptions, minimizeRequest, type Training, type VariableOptions } from "./training.ts";

/** A scope decides where new nodes go and how they are named. It is immutable: each `with…` returns a new scope. */
export class Scope extends Builders {
  readonly #graph: Graph;
  readonly #id: ScopeId;
  #unnamed: Scope | undefined;

  /** @internal */
  constructor(graph: Graph, id: ScopeId) {
    super();
    this.#graph = graph;
    this.#id = id;
  }

  get graph(): Graph {
    return this.#graph;
  }

  /** Lists the nodes that run before every node made in this scope. */
  get controlDependencies(): Node[] {
    return core()
      .controlDependencies(this.#handle, this.#id)
      .map((id) => this.#graph.state.node(id));
  }

  /** Reserves and returns the full name that an op of type `base` would get in this scope. */
  uniqueName(base: string): string {
    return core().uniqueName(this.#handle, this.#id, checkString(base, "a name"));
  }

  /** Returns a scope nested in this one, or at the same path for `""`. A name from `withOpName` is not inherited. */
  subScope(name: string): Scope {
    return this.#at(core().subScope(this.#handle, this.#id, checkString(name, "a scope's name")));
  }

  /** Returns a scope that names ops `name` instead of after their type. */
  withOpName(name: string): Scope {
    return this.#at(core().withOpName(this.#handle, this.#id, checkString(name, "an op's name")));
  }

  /** Returns a scope whose nodes also wait for `nodes` to run. */
  withControlDependencies(nodes: NodeLike | readonly NodeLike[]): Scope {
    const references = listOf(nodes).map((node) => this.#graph.state.reference(node, "a control dependency"));
    return this.#at(core().withControlDependencies(this.#handle, this.#id, references));
  }

  withNoControlDependencies(): Scope {
    return this.#at(core().withNoControlDependencies(this.#handle, this.#id));
  }

  /** Returns a scope whose nodes request this device. `""` clears the request. */
  withDevice(device: string): Scope {
    return this.#at(core().withDevice(this.#handle, this.#id, checkString(device, "a device")));
  }

  withAssignedDevice(device: string): Scope {
    return this.#at(core().withAssignedDevice(this.#handle, this.#id, checkString(device, "a device")));
  }

  /** Returns a scope that stores `cluster` in the `_XlaCluster` attribute of its nodes. */
  withXlaCluster(cluster: string): Scope {
    return this.#at(core().withXlaCluster(this.#handle, this.#id, checkString(cluster, "a cluster")));
  }

  /** Returns a scope that stores `label` in the `_kernel` attribute of its nodes. */
  withKernelLabel(label: string): Scope {
    return this.#at(core().withKernelLabel(this.#handle, this.#id, checkString(label, "a kernel label")));
  }

  /** Returns a scope that adds the colocation groups of `node` to the `_class` attribute of its nodes. */
  colocateWith(node: NodeLike): Scope {
    const reference = this.#graph.state.reference(node, "the node to colocate with");
    return this.#at(core().colocateWith(this.#handle, this.#id, reference));
  }

  clearColocation(): Scope {
    return this.#at(core().clearColocation(this.#handle, this.#id));
  }

  /**
   * Returns scopes for an op made of several nodes. `child` holds the parts, and `last` names one node after `child`.
   */
  compositeOpScopes(name = ""): { child: Scope; last: Scope } {
    const [child, last] = core().compositeOpScopes(this.#handle, this.#id, checkString(name, "a composite's name"));
    return { child: this.#at(child), last: this.#at(last) };
  }

  /**
   * Adds any op by its TensorFlow name, with TensorFlow's attribute names. An array of Outputs in `inputs` is spread.
   */
  addOp(op: string, inputs: readonly (Operand | readonly Operand[])[] = [], attrs?: Attrs): Node {
    const operands = withErrorPrefix(checkString(op, "an op"), () =>
      checkArray(inputs, "inputs")
        .flatMap((input) => (Array.isArray(input) && input.some(isPartOfGraph) ? [...input] : [input]))
        .map((input, position) => this.#operand(input, position)),
    );
    return this.#add(op, operands, attrs);
  }

  /** Adds a constant tensor. Without a `dtype`, numbers are float32. */
  constant<Value extends TensorLike, D extends DType = DTypeOf<Value>>(value: Value, dtype?: D): Output<D> {
    if (isPartOfGraph(value)) refuse(`a constant needs a value, but ${value} is part of a graph; use it as it is`);
    if (dtype !== undefined) checkString(dtype, "a constant's dtype");
    return this.#added(core().addConstant(this.#handle, this.#id, toValue(value), dtype)).outputAt(0) as Output<D>;
  }

  /** Adds a `Const` op, exactly as `constant` does. */
  const<Value extends TensorLike, D extends DType = DTypeOf<Value>>(value: Value, dtype?: D): Output<D> {
    return this.constant(value, dtype);
  }

  /** Adds a tensor that runs must feed. `null` stands for an unknown size, and without a shape any shape can be fed. */
  placeholder<D extends DType>(dtype: D, shape?: Shape | { shape?: Shape }): Output<D> {
    return this.build("Placeholder", [dtype, isPlainObject(shape) ? shape : { shape }]) as Output<D>;
  }

  /** Adds a tensor of zeros, which is float32 by default. The shape may be an Output. */
  zeros<D extends DType = "float32">(shape: Operand, dtype?: D): Output<D> {
    return this.#filled(shape, 0, dtype) as Output<D>;
  }

  /** Adds a tensor of ones, which is float32 by default. The shape may be an Output. */
  ones<D extends DType = "float32">(shape: Operand, dtype?: D): Output<D> {
    return this.#filled(shape, 1, dtype) as Output<D>;
  }

  /**
   * Adds a node that runs one of two branches, and returns that branch's result or array of results. Each callback
   * builds its branch in the scope that it is given, and may use any tensor from outside.
   */
  cond(predicate: Operand, ifTrue: BodyBuilder<readonly Operand[]>, ifFalse: BodyBuilder<readonly Operand[]>): Output[];
  cond(predicate: Operand, ifTrue: BodyBuilder<Operand>, ifFalse: BodyBuilder<Operand>): Output;
  cond(predicate: Operand, ifTrue: BodyBuilder, ifFalse: BodyBuilder): Output | Output[] {
    const test = this.#operand(predicate, "predicate");
    const first = trackArrayResult(ifTrue);
    const outputs = this.#withBodies([first.build, ifFalse], (callback) =>
      core().addCond(this.#handle, this.#id, [test], callback),
    );
    return first.shapeLike(outputs);
  }

  /**
   * Adds a loop that runs `body` while `cond` holds, and returns the last value of each loop variable. Both callbacks
   * get a scope and then the variables. If the body changes a variable's shape, both are called again with a less
   * specific shape.
   */
  whileLoop(cond: BodyBuilder<Operand>, body: BodyBuilder, initial: Operand | readonly Operand[]): Output[] {
    const operands = listOf(initial).map((value, i) => this.#operand(value, `initial[${i}]`));
    return this.#withBodies([cond, body], (callback) =>
      core().addWhileLoop(this.#handle, this.#id, operands, callback),
    );
  }

  /**
   * Returns what `forward` builds from the inputs, but with the gradient that `backward` builds. `backward` may use any
   * tensor that `forward` made.
   */
  customGradient(
    inputs: readonly Operand[],
    forward: BodyBuilder<readonly Operand[]>,
    backward: BackwardBuilder,
  ): Output[];
  customGradient(
    inputs: Operand | readonly Operand[],
    forward: BodyBuilder<Operand>,
    backward: BackwardBuilder,
  ): Output;
  customGradient(
    inputs: Operand | readonly Operand[],
    forward: BodyBuilder,
    backward: BackwardBuilder,
  ): Output | Output[] {
    checkCallback(backward);
    const operands = listOf(inputs).map((value, i) => this.#operand(value, `inputs[${i}]`));
    const forwardHalf = trackArrayResult(forward);
    const backwardHalf: BodyBuilder<unknown> = (scope, ...all) => {
      const rest = all.splice(operands.length);
      const dxs = backward(scope, { inputs: all, outputs: rest.splice(0, rest.length / 2), dys: rest });
      return dxs === null ? [null] : dxs;
    };
    const outputs = this.#withBodies(
      [forwardHalf.build, backwardHalf],
      (callback) => core().addCustomGradient(this.#handle, this.#id, operands, callback),
      (which) => which === 1,
    );
    return forwardHalf.shapeLike(outputs);
  }

  /** Adds a variable called `name`, and a node `name/Assign` that gives it its initial value. */
  variable<Value extends Operand, D extends DType = DTypeOf<Value>>(
    name: string,
    initial: Value,
    options?: VariableOptions<D>,
  ): Output<D> {
    const { dtype, resource = false } = checkOptions(options, ["dtype", "resource"], "variable");
    checkString(name, "a variable's name");
    let operand = this.#operand(initial, "initial");
    if (dtype !== undefined) {
      if (typeof operand === "string" || !("elements" in operand))
        refuse("dtype is for a value; cast an Output instead");
      operand = { elements: core().convertValue(operand, checkString(dtype, "dtype")), literal: false };
    }
    const id = core().addVariable(this.#handle, this.#id, name, [operand], checkBoolean(resource, "resource"));
    return this.#added(id).outputAt(0) as Output<D>;
  }

  /** Adds one target that initialises every variable so far. Call it after `minimize`, which may add variables. */
  initializeVariables(): Node {
    return this.#added(core().addInitializer(this.#handle, this.#id));
  }

  /** Adds a built-in loss of a model's output. Its nodes go under the name `loss`, or the one from `withOpName`. */
  loss(output: OutputLike, options?: LossOptions): Loss {
    const { state } = this.#graph;
    const made = core().addLoss(
      this.#handle,
      this.#id,
      state.reference(output, "the output"),
      lossRequest(state, options),
    );
    return { loss: this.#added(made.loss[0]).outputAt(0) as Output<FloatDType>, kind: made.kind as LossKind };
  }

  /** Adds a training step that lowers `loss`. Its nodes go under the name `train`, or the one from `withOpName`. */
  minimize(loss: OutputLike, options?: MinimizeOptions): Training {
    const { state } = this.#graph;
    const made = core().addMinimize(
      this.#handle,
      this.#id,
      state.reference(loss, "the loss"),
      minimizeRequest(state, options),
    );
    for (const { variable, reason } of made.leftOut.filter(({ isBlocked }) => isBlocked)) {
      console.warn(`minimize: '${state.output(variable).node.name}' is not trained. ${reason}`);
    }
    return {
      leftOut: made.leftOut.map(({ variable, reason }) => ({ variable: state.output(variable), reason })),
      step: this.#added(made.step),
      variables: made.variables.map((id) => state.output(id)),
      gradients: made.gradients.map((id) => state.output(id) as Output<FloatDType>),
    };
  }

  /** @internal */
  get unnamed(): Scope {
    // A scope that is made inside a scratch or a body may be removed with it, so it is not cached.
    if (this.#graph.state.isProvisional) return this.#unnamed ?? this.subScope("");
    this.#unnamed ??= this.subScope("");
    return this.#unnamed;
  }

  /** @internal */
  build(name: string, given: readonly unknown[]): Output | Output[] | Node {
    const op = findOp(name) as OpRecord;
    const { builder, usage, required, options, returns } = SIGNATURES[name];
    const omitsInput =
      op.hasOptionalInput && (given[1] === undefined || (isPlainObject(given[1]) && !isTensorObject(given[1])));
    const inputs = omitsInput ? op.inputs.slice(0, -1) : op.inputs;
    const args = omitsInput && given.length > 2 ? given.toSpliced(1, 1) : given;
    const count = inputs.length + required.length;
    if (args.length < count || args.length > count + 1) refuse(`expected ${usage}, but got ${args.length} arguments`);

    const attrs = Object.fromEntries(required.map((key, i) => [key, args[inputs.length + i]]));
    const chosen = checkOptions(args[count] as object | undefined, Object.keys(options), builder);
    for (const [key, value] of Object.entries(chosen)) attrs[options[key]] = value;

    const operands = withErrorPrefix(usage, () => this.#spread(inputs, args));
    const node = this.#add(name, operands, attrs as Attrs);
    if (returns === "node") return node;
    return returns === "output" ? node.outputAt(0) : [...node.outputs];
  }

  #filled(shape: Operand, value: number, dtype: DType = "float32"): Output {
    return this.build("Fill", [shape, { dtype, shape: [], data: [value] }]) as Output;
  }

  #spread(inputs: OpRecord["inputs"], args: readonly unknown[]): OperandRecord[] {
    const operands: OperandRecord[] = [];
    for (const [i, { name, list, countAttr }] of inputs.entries()) {
      if (!list) {
        operands.push(this.#operand(args[i], name));
        continue;
      }
      const items = checkArray(args[i], name);
      // The core gets one flat list of inputs, so lists that must be equally long are compared here.
      const firstOfSameLength = countAttr ? inputs.findIndex((input) => input.countAttr === countAttr) : i;
      const { length } = args[firstOfSameLength] as unknown[];
      if (items.length !== length)
        refuse(`${name} has ${items.length} tensors, but ${inputs[firstOfSameLength].name} has ${length}`);
      for (const [position, item] of items.entries()) operands.push(this.#operand(item, `${name}[${position}]`));
    }
    return operands;
  }

  #operand(value: unknown, label: string | number): OperandRecord {
    return withErrorPrefix(`input ${label}`, () => this.#graph.state.operand(value));
  }

  #add(op: string, operands: OperandRecord[], attrs: Attrs | undefined): Node {
    const records = withErrorPrefix(op, () => attrsToRecords(attrs, findOp(op)));
    return this.#added(core().addOp(this.#handle, this.#id, op, operands, records));
  }

  #withBodies(
    callbacks: readonly BodyBuilder<unknown>[],
    add: (callback: BodyCallback) => OutputId[],
    mayGiveNull?: (which: 0 | 1) => boolean,
  ): Output[] {
    const outputs = buildBodies(this.#graph.state, (id) => this.#at(id), callbacks, add, mayGiveNull);
    for (const { node } of outputs) this.#graph.state.recordScope(node, this);
    return outputs;
  }

  #added(id: NodeId): Node {
    const { state } = this.#graph;
    const node = state.node(id);
    state.recordScope(node, this);
    state.notifyNodesAdded();
    return node;
  }

  #at(id: ScopeId): Scope {
    return new Scope(this.#graph, id);
  }

  get #handle(): Handle {
    return this.#graph.state.handle;
  }
}
