/// <reference lib="esnext.disposable" preserve="true" />
import { checkBoolean, checkOptions, describe, isPlainObject, listOf } from "./arguments.ts";
import { core, Lease } from "./core.ts";
import { GradscopeError, refuse } from "./errors.ts";
import { Graph } from "./graph.ts";
import type { GraphState } from "./graph-state.ts";
import type { Reference, ValueRecord } from "./native.ts";
import type { Node, NodeLike, OutputLike } from "./node.ts";
import { feedToValue, type Request, StagedRun } from "./staged-run.ts";
import { type Tensor, type TensorLike, tensorFromRecord } from "./tensor.ts";

export interface SessionOptions {
  /** On by default. Off, a run is the same plan without its passes. */
  optimize?: boolean;
}

/** Values keyed by name, or pairs such as a Map holds. */
export type Feeds = Readonly<Record<string, TensorLike>> | Iterable<readonly [OutputLike, TensorLike]>;

export interface RunOptions {
  /** Nodes to run for their effect alone. */
  targets?: NodeLike | readonly NodeLike[];
}

/** What became of one node in a trace. */
export interface TraceEntry {
  node: Node;
  /** A variable, or its handle, gives its value. Absent if the node failed, or an output has no elements to show. */
  outputs?: Tensor[];
  error?: GradscopeError;
}

const MOST_STAGED_RUNS = 16;
const RUN_OPTIONS = ["targets"];

function splitFeeds(feeds: Feeds | undefined): [keys: unknown[], values: unknown[]] {
  if (feeds === undefined || feeds === null) return [[], []];
  if (isPlainObject(feeds)) return [Object.keys(feeds), Object.values(feeds)];
  if (typeof feeds !== "object" || !(Symbol.iterator in feeds)) {
    refuse(`feeds must be an object keyed by name, or [Output, value] pairs, not ${describe(feeds)}`);
  }
  const keys: unknown[] = [];
  const values: unknown[] = [];
  for (const pair of feeds as Iterable<unknown>) {
    if (!Array.isArray(pair) || pair.length !== 2) {
      refuse(`each feed must be an [Output, value] pair, not ${describe(pair)}`);
    }
    keys.push(pair[0]);
    values.push(pair[1]);
  }
  return [keys, values];
}

function targetsOf(options: RunOptions | undefined, owner: string): unknown[] {
  return options === undefined ? [] : listOf(checkOptions(options, RUN_OPTIONS, owner).targets ?? []);
}

/** Runs parts of a graph, and holds its variables. It sees nodes added after it was made. */
export class Session {
  readonly #graph: GraphState;
  readonly #lease: Lease;
  /** The most recently used first. */
  #runs: StagedRun[] = [];

  constructor(graph: Graph, options?: SessionOptions) {
    if (!(graph instanceof Graph)) refuse(`a Session needs a Graph, not ${describe(graph)}`);
    const { optimize = true } = checkOptions(options, ["optimize"], "Session");
    this.#graph = graph.state;
    this.#lease = new Lease("session", core().createSession(graph.state.handle, checkBoolean(optimize, "optimize")));
  }

  /** Runs what the fetches and targets need, and returns a copy of each fetch. */
  run(fetches: OutputLike | readonly OutputLike[], feeds?: Feeds, options?: RunOptions): Tensor[] {
    const [keys, values] = splitFeeds(feeds);
    const request = { fetches: listOf(fetches), feeds: keys, targets: targetsOf(options, "run") };
    return this.#stagedRun(request).run(this.#lease.handle, values);
  }

  /**
   * Runs the targets, and every other node that needs no write to a variable, and lists the results in run order.
   * A node that fails is listed with its error; the nodes that need it are left out.
   */
  trace(feeds?: Feeds, options?: RunOptions): TraceEntry[] {
    // Its entries are nodes, which a disposed graph no longer has.
    void this.#graph.handle;
    const [keys, values] = splitFeeds(feeds);
    const pairs = this.#references(keys, "a feed").map((reference, i): [Reference, ValueRecord] => [
      reference,
      feedToValue(keys[i], values[i]),
    ]);
    const records = core().trace(this.#lease.handle, pairs, this.#references(targetsOf(options, "trace"), "a target"));
    return records.map(({ node, outputs, error }) => ({
      node: this.#graph.node(node),
      ...(outputs && { outputs: outputs.map(tensorFromRecord) }),
      ...(error && { error: new GradscopeError(error.code, error.message, { node: error.node || undefined }) }),
    }));
  }

  /** Frees the variables. Harmless to repeat. */
  dispose(): void {
    this.#lease.release();
    this.#runs = [];
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #stagedRun(request: Request): StagedRun {
    const runs = this.#runs;
    if (runs[0]?.serves(request)) return runs[0];
    const found = runs.findIndex((run) => run.serves(request));
    const position = found >= 0 ? found : Math.min(runs.length, MOST_STAGED_RUNS - 1);
    const run = found >= 0 ? runs[found] : this.#prepare(runs[position]?.slot ?? position, request);
    runs.splice(position, 1);
    runs.unshift(run);
    return run;
  }

  #prepare(slot: number, request: Request): StagedRun {
    const feedDTypes = core().prepareRun(
      this.#lease.handle,
      slot,
      this.#references(request.fetches, "a fetch"),
      this.#references(request.feeds, "a feed"),
      this.#references(request.targets, "a target"),
    );
    return new StagedRun(slot, request, feedDTypes);
  }

  #references(items: readonly unknown[], what: string): Reference[] {
    return items.map((item) => this.#graph.reference(item, what));
  }
}
