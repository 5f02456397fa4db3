/** What a graph shares with its scopes, nodes and sessions. */
import { describe } from "./arguments.ts";
import { core, OwnedHandle } from "./core.ts";
import { GradscopeError, refuse } from "./errors.ts";
import type { NodeId, OperandRecord, OutputId, Reference } from "./native.ts";
import { Node, Output } from "./node.ts";
import type { Scope } from "./scope.ts";
import { toValue } from "./tensor.ts";

/** One way to call a SavedModel: what to feed and what to fetch, under the model's own keys. */
export interface Signature {
  readonly inputs: Readonly<Record<string, Output>>;
  readonly outputs: Readonly<Record<string, Output>>;
}

export const isPartOfGraph = (value: unknown): value is Node | Output =>
  value instanceof Output || value instanceof Node;

export class GraphState extends OwnedHandle {
  readonly #onNode: ((node: Node) => void) | undefined;
  readonly #byId = new Map<NodeId, Node>();
  readonly #topLevel: Node[] = [];
  #snapshot: readonly Node[] | undefined;
  #announced = 0;
  #openScratches = 0;
  /** Changes whenever nodes may have been taken back, which outdates the plans that name them. */
  revision = 0;
  signatures: Readonly<Record<string, Signature>> = {};

  /** The scope that made each node, and the body that was being built then. */
  readonly #makers = new WeakMap<Node, { scope: Scope; body: Scope | undefined }>();
  /** The scopes of the bodies that are being built, the innermost last. */
  readonly #openBodies: Scope[] = [];
  readonly #root: Scope;

  constructor(root: Scope, inferShapes: boolean, onNode?: (node: Node) => void) {
    super("graph", core().createGraph(inferShapes));
    this.#onNode = onNode;
    this.#root = root;
  }

  /** Whether what is being built may yet be taken back. */
  get isProvisional(): boolean {
    return this.#openScratches > 0 || this.#openBodies.length > 0;
  }

  noteMaker(node: Node, scope: Scope): void {
    this.#makers.set(node, { scope, body: this.#openBodies.at(-1) });
  }

  /** Where an op that is chained to a node goes: in the scope that made the node, but never outside an open body. */
  scopeOf(node: Node): Scope {
    const [maker, body] = [this.#makers.get(node), this.#openBodies.at(-1)];
    return maker && maker.body === body ? maker.scope.unnamed : (body ?? this.#root);
  }

  insideBody<Result>(body: Scope, build: () => Result): Result {
    this.#openBodies.push(body);
    try {
      return build();
    } finally {
      this.#openBodies.pop();
    }
  }

  node(id: NodeId): Node {
    let node = this.#byId.get(id);
    if (!node) {
      node = new Node(this, id);
      this.#byId.set(id, node);
    }
    return node;
  }

  output([id, index]: OutputId): Output {
    return this.node(id).outputAt(index);
  }

  get nodes(): readonly Node[] {
    this.#snapshot ??= Object.freeze([...this.#catchUp()]);
    return this.#snapshot;
  }

  /** Follows every call that adds nodes. */
  grew(): void {
    this.#snapshot = undefined;
    const onNode = this.#onNode;
    if (!onNode || this.#openScratches > 0) return;
    const nodes = this.#catchUp();
    while (this.#announced < nodes.length) onNode(nodes[this.#announced++]);
  }

  /** Follows a call that may have taken nodes back, as one with callbacks can. */
  forgetRemoved(): void {
    this.revision++;
    this.#snapshot = undefined;
    const nodes = this.#topLevel;
    while (nodes.length > 0 && !core().hasNode(this.handle, nodes[nodes.length - 1].id)) nodes.pop();
    this.#announced = Math.min(this.#announced, nodes.length);
  }

  /** Drops the views of nodes that were taken back, among those made after the first `known`. */
  forgetViews(known = 0): void {
    for (const id of [...this.#byId.keys()].slice(known)) if (!core().hasNode(this.handle, id)) this.#byId.delete(id);
  }

  /** An exception must not pass through the wasm, so one from `use` waits here until the nodes are taken back. */
  scratch<Result>(use: () => Result): Result {
    let outcome: { result: Result } | { error: unknown } = { error: undefined };
    const known = this.#byId.size;
    this.#openScratches++;
    try {
      core().withScratch(this.handle, () => {
        try {
          outcome = { result: use() };
        } catch (error) {
          outcome = { error };
        }
      });
    } finally {
      this.#openScratches--;
    }
    if (this.isOpen) {
      this.forgetRemoved();
      this.forgetViews(known);
    }
    if ("error" in outcome) throw outcome.error;
    return (outcome as { result: Result }).result;
  }

  reference(value: unknown, what: string): Reference {
    if (typeof value === "string") return value;
    if (!isPartOfGraph(value)) refuse(`${what} must be an Output, a Node or a name, not ${describe(value)}`);
    const [node, index] = value instanceof Output ? [value.node, value.index] : [value, 0];
    if (node.state === this) return [node.id, index];
    if (!node.state.isOpen) refuse(`${what} belongs to another graph, which has been disposed`);
    const message = `${what} belongs to another graph; build ${node.name} in this one, or feed its value`;
    throw new GradscopeError("INVALID_ARGUMENT", message, { node: node.name });
  }

  references(values: readonly unknown[], what: string): Reference[] {
    return values.map((value) => this.reference(value, what));
  }

  operand(value: unknown): OperandRecord {
    if (typeof value === "string" || isPartOfGraph(value)) return this.reference(value, "it");
    if (Array.isArray(value) && value.some(isPartOfGraph)) refuse("expected one tensor, not an array of Outputs");
    return toValue(value);
  }

  override release(): void {
    super.release();
    this.#snapshot = undefined;
    this.#topLevel.length = 0;
    this.#byId.clear();
  }

  #catchUp(): Node[] {
    for (const id of core().listNodes(this.handle, this.#topLevel.length)) this.#topLevel.push(this.node(id));
    return this.#topLevel;
  }
}
