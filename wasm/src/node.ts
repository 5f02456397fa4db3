/** Read-only views of the core's nodes. Each is made once, and asks the core only for what is read. */
import { ChainedOps } from "../generated/chained.ts";
import { type AttrValue, attrFromRecord } from "./attrs.ts";
import { core } from "./core.ts";
import { GradscopeError } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { LargeTensorRecord, NodeDescription, NodeId, NodeKind, RuleFormulas } from "./native.ts";
import { findOp } from "./ops.ts";
import { type DType, type Shape, shapeFromRecord, type Tensor, type TensorLike } from "./tensor.ts";

/** A node, one of its outputs, or the name of either. */
export type NodeLike = Node | Output | string;
/** An output, a node for its first output, or a name: `"a"` means `"a:0"`. */
export type OutputLike = Output | Node | string;
/** What a builder takes for an input. A lone string is a name; anything else that is no output becomes a constant. */
export type Operand = OutputLike | TensorLike;

/** A sub-graph that a node owns: a function, a branch, a loop's condition or body, or a custom gradient. */
export interface Body {
  /** `f`, `then_branch`, `else_branch`, `branch0` and so on in a Case, `cond`, `body` or `gradient`. */
  readonly role: string;
  readonly nodes: readonly Node[];
  /** What it is given, and the tensor outside that each starts from. That is null for an incoming gradient. */
  readonly parameters: readonly { readonly output: Output; readonly argument: Output | null }[];
  /** The tensors from around it that it uses directly. */
  readonly captures: readonly Output[];
  /** What it gives back to its owner. */
  readonly results: readonly Output[];
}

/** The ONNX node that a node was translated from. */
export interface NodeSource {
  readonly op: string;
  readonly name: string;
  /** The line of Python that made it, as `file:line: code`; null if the file does not say. */
  readonly line: string | null;
}

const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** An operator would otherwise make NaN or text of the name, and a builder would take that for a constant. */
function nameForHint(hint: string, name: string, node: Node): string {
  if (hint === "string") return name;
  const builders = "scope.add, sub, mul, div, pow, neg, less or equal, as in scope.mul(x, 2)";
  const message = `JavaScript's operators do not work on ${name}, which is part of a graph and has no value yet; use ${builders}. For text, use its .name`;
  throw new GradscopeError("INVALID_ARGUMENT", message, { node: node.name });
}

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

  /** As in a GraphDef: `"a"`, `"a:1"`, `"^a"`. */
  get inputs(): readonly string[] {
    return Object.freeze(this.#described.inputs);
  }

  get kind(): NodeKind {
    return this.#described.kind;
  }

  /** The tensors that it takes, in order. One that its file lacks is left out. */
  get dataInputs(): readonly Output[] {
    return this.#links.data.map((id) => this.#state.output(id));
  }

  /** The nodes that run before it without giving it a tensor. */
  get controlInputs(): readonly Node[] {
    return this.#links.control.map((id) => this.#state.node(id));
  }

  /** The node in whose body it lies; null at the top level. */
  get owner(): Node | null {
    const { owner } = this.#links;
    return owner === null ? null : this.#state.node(owner);
  }

  /** The innermost of the model's layers that it lies in; null if there is none. */
  get layer(): string | null {
    return core().layerName(this.#state.handle, [this.id, 0]);
  }

  /** Null unless it comes from an ONNX file. A gradient node gives the source of its forward node. */
  get source(): NodeSource | null {
    return core().nodeSource(this.#state.handle, [this.id, 0]);
  }

  get outputs(): readonly Output[] {
    this.#outputs ??= Object.freeze(this.#described.outputs.map((_, index) => this.outputAt(index)));
    return this.#outputs;
  }

  /** Under TensorFlow's names, defaults included. */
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

  /** For a gradient node, the forward node that it was made for. */
  get origin(): Node | null {
    const { origin } = this.#described;
    return origin === null ? null : this.#state.node(origin);
  }

  /** For a gradient node, the tensor whose gradient it helps to compute. */
  get derivativeOf(): Output | null {
    const { derivativeOf } = this.#described;
    return derivativeOf && this.#state.output(derivativeOf);
  }

  /** Its gradient rule as formulas, which are read off the nodes that the rule makes. Null if it has no simple rule. */
  get formulas(): RuleFormulas | null {
    return core().nodeFormulas(this.#state.handle, [this.id, 0]);
  }

  /** Why a node from a file can be neither run nor differentiated; null if it can. */
  get unsupported(): string | null {
    return this.#described.unsupported || null;
  }

  /** Whether running it changes a variable. */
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

  /** As `addNode` takes it, less the attributes. */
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

  /** The elements are copied out of the core when they are first read. */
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

/** One result of a node. It has a method for each op that it can be the first input of, as in `x.mul(w).tanh()`. */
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

  /** `"node:0"`. */
  get name(): string {
    return `${this.node.name}:${this.index}`;
  }

  /** What the model's author calls it, if it is an input, an output, a variable or a layer's result; otherwise null. */
  get authorName(): string | null {
    return core().authorName(this.node.state.handle, [this.node.id, this.index]);
  }

  /** From a file it may be any of TensorFlow's types, or null if nothing tells. */
  get dtype(): DType | "resource" | (string & {}) | null {
    return this.node.specAt(this.index)[0];
  }

  get shape(): Shape {
    return shapeFromRecord(this.node.specAt(this.index)[1]);
  }

  /** Its name, so that `{ [x]: 3 }` feeds it. */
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
