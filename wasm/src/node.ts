/** Defines read-only views of the core's nodes. Each view is made once, and asks the core only for what is read. */
import { ChainedOps } from "../generated/chained.ts";
import { type AttrValue, attrFromRecord } from "./attrs.ts";
import { core } from "./core.ts";
import { GradscopeError } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { LargeTensorRecord, NodeDescription, NodeId, NodeKind, RuleFormulas } from "./native.ts";
import { findOp } from "./ops.ts";
import { type DType, type Shape, shapeFromRecord, type Tensor, type TensorLike } from "./tensor.ts";

/** A node can be given as itself, as one of its outputs, or by the name of either. */
export type NodeLike = Node | Output | string;
/** A tensor can be given as an Output, as a Node for its first output, or by name, where `"a"` means `"a:0"`. */
export type OutputLike = Output | Node | string;
/** An operand is an input to a builder. A lone string is a tensor's name, and any other value becomes a constant. */
export type Operand = OutputLike | TensorLike;

/** A body is a sub-graph that a node owns: a function, a branch, a loop's condition or body, or a custom gradient. */
export interface Body {
  /** The role is `f`, `then_branch`, `else_branch`, `branch0` and so on in a Case, `cond`, `body` or `gradient`. */
  readonly role: string;
  readonly nodes: readonly Node[];
  /** Pairs each input of the body with the outer tensor that it starts from, which is null for an incoming gradient. */
  readonly parameters: readonly { readonly output: Output; readonly argument: Output | null }[];
  /** Lists the tensors from outside the body that it uses directly. */
  readonly captures: readonly Output[];
  /** Lists the tensors that the body returns to its owner. */
  readonly results: readonly Output[];
}

/** Describes the ONNX node that a node was translated from. */
export interface NodeSource {
  readonly op: string;
  readonly name: string;
  /** Gives the line of Python that made the node, as `file:line: code`, or null if the file does not say. */
  readonly line: string | null;
}

const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/**
 * Returns the name when a string is wanted, and throws for a JavaScript operator. Otherwise `x * 2` would give NaN,
 * which a builder would take for a constant.
 */
function nameForHint(hint: string, name: string, node: Node): string {
  if (hint === "string") return name;
  const builders = "scope.add, sub, mul, div, pow, neg, less or equal, as in scope.mul(x, 2)";
  const message =
    `JavaScript's operators do not work on ${name}, which is part of a graph and has no value yet; ` +
    `use ${builders}. For text, use its .name`;
  throw new GradscopeError("INVALID_ARGUMENT", message, { node: node.name });
}

/** A node is one use of an op in a graph. */
export class Node {
  /** @internal */
  readonly id: NodeId;
  readonly #state: GraphState;
  #name: string | undefined;
  #description: NodeDescription | undefined;
  #attrs: Readonly<Record<string, AttrValue>> | undefined;
  readonly #wrappers: Output[] = [];
  #outputs: readonly Output[] | undefined;

  /** @internal */
  constructor(state: GraphState, id: NodeId) {
    this.#state = state;
    this.id = id;
  }

  get name(): string {
    this.#name ??= core().nodeName(this.#state.handle, this.id);
    return this.#name;
  }

  get op(): string {
    return this.#described.op;
  }

  /** Names the node's inputs as a GraphDef does: `"a"`, `"a:1"` or `"^a"`. */
  get inputs(): readonly string[] {
    return Object.freeze(this.#described.inputs);
  }

  get kind(): NodeKind {
    return this.#described.kind;
  }

  /** Lists the tensors that the node takes, in order. An input that is missing from its file is left out. */
  get dataInputs(): readonly Output[] {
    return this.#links.data.map((id) => this.#state.output(id));
  }

  /** Lists the nodes that must run before this one without giving it a tensor. */
  get controlInputs(): readonly Node[] {
    return this.#links.control.map((id) => this.#state.node(id));
  }

  /** Gives the node whose body contains this one, or null at the top level. */
  get owner(): Node | null {
    const { owner } = this.#links;
    return owner === null ? null : this.#state.node(owner);
  }

  /** Names the innermost of the model's layers that contains the node, or is null if none does. */
  get layer(): string | null {
    return core().layerName(this.#state.handle, [this.id, 0]);
  }

  /** Gives the ONNX node that this one came from, or null. A gradient node gives the source of its forward node. */
  get source(): NodeSource | null {
    return core().nodeSource(this.#state.handle, [this.id, 0]);
  }

  get outputs(): readonly Output[] {
    this.#outputs ??= Object.freeze(this.#described.outputs.map((_, index) => this.outputAt(index)));
    return this.#outputs;
  }

  /** Holds the node's attributes under TensorFlow's names, including those left at their defaults. */
  get attrs(): Readonly<Record<string, AttrValue>> {
    if (!this.#attrs) {
      const defaults = findOp(this.op)?.attrs.flatMap(({ name, fallback }) =>
        fallback ? [[name, fallback] as const] : [],
      );
      const records = [...(defaults ?? []), ...core().nodeAttrs(this.#state.handle, this.id)];
      const entries = records.map(([name, record]) => [
        name,
        "large" in record ? this.#lazyTensor(name, record) : attrFromRecord(record),
      ]);
      this.#attrs = Object.freeze(Object.fromEntries(entries) as Record<string, AttrValue>);
    }
    return this.#attrs;
  }

  get device(): string {
    return this.#described.device;
  }

  get assignedDevice(): string {
    return this.#described.assignedDevice;
  }

  /** Gives the forward node that a gradient node was made for, or null for any other node. */
  get origin(): Node | null {
    const { origin } = this.#described;
    return origin === null ? null : this.#state.node(origin);
  }

  /** Gives the tensor whose gradient a gradient node helps to compute, or null for any other node. */
  get derivativeOf(): Output | null {
    const { derivativeOf } = this.#described;
    return derivativeOf && this.#state.output(derivativeOf);
  }

  /** Gives the node's gradient rule as formulas, or null if it has no simple rule. */
  get formulas(): RuleFormulas | null {
    return core().nodeFormulas(this.#state.handle, [this.id, 0]);
  }

  /** Says why a node from a file can be neither run nor differentiated. It is null for a supported node. */
  get unsupported(): string | null {
    return this.#described.unsupported || null;
  }

  /** Is true if running the node changes a variable. */
  get writes(): boolean {
    return this.#described.writes;
  }

  get bodies(): readonly Body[] {
    const state = this.#state;
    return core()
      .nodeBodies(state.handle, this.id)
      .map(({ role, nodes, parameters, captures, results }) => ({
        role,
        nodes: nodes.map((id) => state.node(id)),
        parameters: parameters.map(([id, from]) => ({
          output: state.output(id),
          argument: from && state.output(from),
        })),
        captures: captures.map((id) => state.output(id)),
        results: results.map((id) => state.output(id)),
      }));
  }

  toString(): string {
    return this.name;
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    return nameForHint(hint, this.name, this);
  }

  /** Returns the node's definition as `addNode` takes it, without the attributes. */
  toJSON(): { name: string; op: string; inputs: readonly string[] } {
    return { name: this.name, op: this.op, inputs: this.inputs };
  }

  /** @internal */
  get state(): GraphState {
    return this.#state;
  }

  /** @internal */
  outputAt(index: number): Output {
    this.#wrappers[index] ??= new Output(this, index);
    return this.#wrappers[index];
  }

  /** @internal */
  specAt(index: number): NodeDescription["outputs"][number] {
    return this.#described.outputs[index];
  }

  /** @internal */
  [INSPECT](): string {
    return this.#state.isOpen ? `Node(${this.name} = ${this.op}(${this.inputs.join(", ")}))` : "Node(disposed)";
  }

  /** Returns a tensor whose elements are copied out of the core when they are first read. */
  #lazyTensor(name: string, { large: [dtype, shape] }: LargeTensorRecord) {
    let data: unknown;
    const copy = () => (attrFromRecord(core().nodeAttr(this.#state.handle, this.id, name)) as Tensor).data;
    return {
      dtype,
      shape,
      get data() {
        data ??= copy();
        return data;
      },
    };
  }

  get #links() {
    return core().nodeLinks(this.#state.handle, this.id);
  }

  get #described(): NodeDescription {
    this.#description ??= core().describeNode(this.#state.handle, this.id);
    return this.#description;
  }
}

/** An output is one result of a node. It has a method for each op that can take it first, as in `x.mul(w).tanh()`. */
export class Output<D extends DType = DType> extends ChainedOps<D> {
  readonly node: Node;
  readonly index: number;

  /** @internal */
  constructor(node: Node, index: number) {
    super();
    this.node = node;
    this.index = index;
    Object.freeze(this);
  }

  /** @internal */
  protected override chain(op: string, args: readonly unknown[]): unknown {
    return this.node.state.scopeOf(this.node).build(op, [this, ...args]);
  }

  /** The name has the form `"node:0"`. */
  get name(): string {
    return `${this.node.name}:${this.index}`;
  }

  /** Gives the model author's name for an input, output, variable or layer result, and null for any other tensor. */
  get authorName(): string | null {
    return core().authorName(this.node.state.handle, [this.node.id, this.index]);
  }

  /** A tensor from a file may have any of TensorFlow's dtypes. The dtype is null if it is unknown. */
  get dtype(): DType | "resource" | (string & {}) | null {
    return this.node.specAt(this.index)[0];
  }

  get shape(): Shape {
    return shapeFromRecord(this.node.specAt(this.index)[1]);
  }

  /** Returns the tensor's name, so that `{ [x]: 3 }` feeds it. */
  override toString(): string {
    return this.name;
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    return nameForHint(hint, this.name, this.node);
  }

  toJSON(): Pick<Output, "name" | "dtype" | "shape"> {
    return { name: this.name, dtype: this.dtype, shape: this.shape };
  }

  /** @internal */
  [INSPECT](): string {
    if (!this.node.state.isOpen) return "Output(disposed)";
    const shape = this.shape ? `[${this.shape.map((size) => size ?? "?")}]` : "<unknown>";
    return `Output(${this.name} ${this.dtype ?? "?"} ${shape})`;
  }
}
