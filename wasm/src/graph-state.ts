/** Holds the internal state that a graph shares with its scopes, nodes and sessions. */
import { describe } from "./arguments.ts";
import { core, OwnedHandle } from "./core.ts";
import { GradscopeError, refuse } from "./errors.ts";
import type { NodeId, OperandRecord, OutputId, Reference } from "./native.ts";
import { Node, Output } from "./node.ts";
import type { Scope } from "./scope.ts";
import { toValue } from "./tensor.ts";

/** A signature is one way to call a SavedModel. It lists what to feed and to fetch, under the model's own keys. */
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
  #frozenNodes: readonly Node[] | undefined;
  #notifiedCount = 0;
  #openScratches = 0;
  /** Increases whenever nodes may have been removed, so that sessions drop the runs that they have prepared. */
  revision = 0;
  signatures: Readonly<Record<string, Signature>> = {};

  /** Maps each node to the scope that made it, and to the body that was being built at the time. */
  readonly #creationScopes = new WeakMap<Node, { scope: Scope; body: Scope | undefined }>();
  /** Holds the scopes of the bodies that are being built, with the innermost last. */
  readonly #openBodies: Scope[] = [];
  readonly #root: Scope;

  constructor(root: Scope, inferShapes: boolean, onNode?: (node: Node) => void) {
    super("graph", core().createGraph(inferShapes));
    this.#onNode = onNode;
    this.#root = root;
  }

  /** Is true inside a scratch or an unfinished body, where new nodes may yet be removed. */
  get isProvisional(): boolean {
    return this.#openScratches > 0 || this.#openBodies.length > 0;
  }

  recordScope(node: Node, scope: Scope): void {
    this.#creationScopes.set(node, { scope, body: this.#openBodies.at(-1) });
  }

  /** Returns the scope for an op that is chained to `node`: the node's own, unless another body is being built now. */
  scopeOf(node: Node): Scope {
    const [creation, body] = [this.#creationScopes.get(node), this.#openBodies.at(-1)];
    return creation && creation.body === body ? creation.scope.unnamed : (body ?? this.#root);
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
    this.#frozenNodes ??= Object.freeze([...this.#loadNewNodes()]);
    return this.#frozenNodes;
  }

  /** Refreshes the list of nodes and calls `onNode`. Call it after anything that adds nodes. */
  notifyNodesAdded(): void {
    this.#frozenNodes = undefined;
    const onNode = this.#onNode;
    if (!onNode || this.#openScratches > 0) return;
    const nodes = this.#loadNewNodes();
    while (this.#notifiedCount < nodes.length) onNode(nodes[this.#notifiedCount++]);
  }

  /** Drops removed nodes from the list of top-level nodes. Call it after anything that may remove nodes. */
  syncAfterRemoval(): void {
    this.revision++;
    this.#frozenNodes = undefined;
    const nodes = this.#topLevel;
    while (nodes.length > 0 && !core().hasNode(this.handle, nodes[nodes.length - 1].id)) nodes.pop();
    this.#notifiedCount = Math.min(this.#notifiedCount, nodes.length);
  }

  /** Drops the cached Node objects of removed nodes. The first `known` objects are not checked. */
  evictRemovedNodes(known = 0): void {
    for (const id of [...this.#byId.keys()].slice(known)) if (!core().hasNode(this.handle, id)) this.#byId.delete(id);
  }

  /**
   * Calls `use`, and removes the nodes that it added. An exception must not pass through the wasm, so one from `use` is
   * caught, and rethrown after the nodes are removed.
   */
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
      this.syncAfterRemoval();
      this.evictRemovedNodes(known);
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
    this.#frozenNodes = undefined;
    this.#topLevel.length = 0;
    this.#byId.clear();
  }

  #loadNewNodes(): Node[] {
    for (const id of core().listNodes(this.handle, this.#topLevel.length)) this.#topLevel.push(this.node(id));
    return this.#topLevel;
  }
}
