/// <reference lib="esnext.disposable" preserve="true" />
import {
  checkBoolean,
  checkOptions,
  checkWholeNumber,
  describe,
  isPlainObject,
  listOf,
  withErrorPrefix,
} from "./arguments.ts";
import { core, OwnedHandle } from "./core.ts";
import { type DiagnoseOptions, type Diagnosis, toDiagnosis } from "./diagnosis.ts";
import type { TensorsOf } from "./dtype-inference.ts";
import { GradscopeError, refuse } from "./errors.ts";
import { type CheckOptions, type GradientCheck, gradientCheckRequest, toGradientCheck } from "./gradient-check.ts";
import { Graph } from "./graph.ts";
import type { GraphState } from "./graph-state.ts";
import type { FeedRecords, Handle, SummaryRecord, TraceRecord } from "./native.ts";
import type { Node, NodeLike, Output, OutputLike } from "./node.ts";
import { type NonFinite, toNonFinite } from "./non-finite.ts";
import { type ProfileEntry, toProfile } from "./profile.ts";
import { Snapshot } from "./snapshot.ts";
import { feedToValue, type RunRequest, StagedRun } from "./staged-run.ts";
import { type Statistics, statisticsFromRow } from "./statistics.ts";
import { type DType, type Tensor, type TensorLike, tensorFromRecord } from "./tensor.ts";
import type { Checkpoint } from "./tensorflow/checkpoint.ts";

export interface SessionOptions {
  /** Runs are optimised by default. If this is false, a run skips passes such as constant folding and fusion. */
  optimize?: boolean;
  /** Any one loop may make at most this many trips in one run. The default is 1,000,000. */
  maxIterations?: number;
}

/** Feeds are an object of values keyed by tensor name, or `[tensor, value]` pairs such as a Map holds. */
export type Feeds = Readonly<Record<string, TensorLike>> | Iterable<readonly [OutputLike, TensorLike]>;

export interface RandomFeedOptions {
  /** These feeds exist already, so they are left out of the result. The random feeds take unknown sizes from them. */
  given?: Feeds;
  /** Sets the size of a first axis whose size is unknown. The default is 8. */
  batchSize?: number;
  seed?: number;
}

export interface RunOptions {
  /** These nodes are run only for their effects. */
  targets?: NodeLike | readonly NodeLike[];
}

/** Describes what one node did in a traced run. */
export interface TraceEntry<Value = Tensor> {
  node: Node;
  /** Holds the node's results. A variable or its handle gives its value, and a result such as a list is null. */
  outputs?: (Value | null)[];
  /** For a loop, this counts the trips that it made. */
  trips?: number;
  /** For a node in a loop, this says which trip each enclosing loop was in, counted from 0, the outermost first. */
  trip?: number[];
  error?: GradscopeError;
}

export interface SummaryOptions extends RunOptions {
  /** A tensor of up to this many elements is kept beside its statistics. The default is 4,096. */
  mostElements?: number;
  /** The tensors of these nodes are kept whatever their size. */
  whole?: NodeLike | readonly NodeLike[];
}

export interface TensorSummary {
  dtype: DType;
  shape: number[];
  /** The statistics are null for a tensor of strings. */
  statistics: Statistics | null;
  /** The tensor is null unless `mostElements` or `whole` had it kept. */
  tensor: Tensor | null;
}

/** A module that is loaded this way runs only when it is first needed. See lazy-formats.ts. */
declare function require(path: "./tensorflow/checkpoint.js"): typeof import("./tensorflow/checkpoint.ts");

const MAX_STAGED_RUNS = 16;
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

/** A session runs parts of a graph, and holds the values of its variables. It also sees nodes that are added later. */
export class Session {
  readonly #graph: GraphState;
  readonly #owned: OwnedHandle;
  /** The staged runs are cached with the most recently used first. */
  #runs: StagedRun[] = [];
  #revision = 0;

  constructor(graph: Graph, options?: SessionOptions) {
    if (!(graph instanceof Graph)) refuse(`a Session needs a Graph, not ${describe(graph)}`);
    const { optimize = true, maxIterations } = checkOptions(options, ["optimize", "maxIterations"], "Session");
    if (maxIterations !== undefined && !(Number.isSafeInteger(maxIterations) && maxIterations >= 0)) {
      refuse(`maxIterations must be a whole number, not ${describe(maxIterations)}`);
    }
    this.#graph = graph.state;
    this.#owned = new OwnedHandle(
      "session",
      core().createSession(graph.state.handle, checkBoolean(optimize, "optimize"), maxIterations),
    );
  }

  /** Runs what the fetches and targets need, and returns a copy of each fetch. */
  run<const Fetches extends OutputLike | readonly OutputLike[]>(
    fetches: Fetches,
    feeds?: Feeds,
    options?: RunOptions,
  ): TensorsOf<Fetches> {
    const [keys, values] = splitFeeds(feeds);
    const request = { fetches: listOf(fetches), feeds: keys, targets: targetsOf(options, "run") };
    return this.#stagedRun(request).run(this.#owned.handle, values) as TensorsOf<Fetches>;
  }

  /**
   * Runs the targets, and every other node that needs no write to a variable, and lists the results in run order.
   * A node that fails is listed with its error; the nodes that need it are left out. A node in a loop is listed for
   * each of its first 1,000 trips.
   */
  trace(feeds?: Feeds, options?: RunOptions): TraceEntry[] {
    const targets = this.#graph.references(targetsOf(options, "trace"), "a target");
    const records = core().trace(this.#handleWithGraph, this.#feedRecords(feeds), targets);
    return records.map((record) => this.#traceEntry(record, tensorFromRecord));
  }

  /** Works like `trace`, but returns each tensor's statistics and drops large tensors, so it suits a whole model. */
  summarize(feeds?: Feeds, options?: SummaryOptions): TraceEntry<TensorSummary>[] {
    const {
      targets = [],
      mostElements = 4096,
      whole = [],
    } = checkOptions(options, ["targets", "mostElements", "whole"], "summarize");
    const [records, table] = core().summarize(
      this.#handleWithGraph,
      this.#feedRecords(feeds),
      this.#graph.references(listOf(targets), "a target"),
      checkWholeNumber(mostElements, "mostElements"),
      this.#graph.references(listOf(whole), "a node to keep whole"),
    );
    const toSummary = ({ dtype, shape, statistics, tensor }: SummaryRecord): TensorSummary => ({
      dtype: dtype as DType,
      shape,
      statistics: statistics === null ? null : statisticsFromRow(table, statistics),
      tensor: tensor && tensorFromRecord(tensor),
    });
    return records.map((record) => this.#traceEntry(record, toSummary));
  }

  #traceEntry<Given, Value>(
    { node, outputs, trips, trip, error }: TraceRecord<Given>,
    convert: (output: Given) => Value,
  ): TraceEntry<Value> {
    return {
      node: this.#graph.node(node),
      ...(outputs && { outputs: outputs.map((output) => (output === null ? null : convert(output))) }),
      ...(trips !== undefined && { trips }),
      ...(trip && { trip }),
      ...(error && { error: new GradscopeError(error.code, error.message, { node: error.node || undefined }) }),
    };
  }

  /** Returns a copy of each variable that has a value, by name. */
  getVariables(): Record<string, Tensor> {
    const variables = core().getVariables(this.#owned.handle);
    return Object.fromEntries(variables.map(([name, value]) => [name, tensorFromRecord(value)]));
  }

  /** Sets the given variables. If any value is rejected, no variable changes. */
  setVariables(values: Feeds): void {
    core().setVariables(this.#owned.handle, this.#feedRecords(values));
  }

  /** Saves the state that runs change, which is the variables and the position of each stream of random numbers. */
  snapshot(): Snapshot {
    return new Snapshot(core().takeSnapshot(this.#owned.handle));
  }

  /** Restores a snapshot of this session. The snapshot can be used again. */
  rollBack(snapshot: Snapshot): void {
    if (!(snapshot instanceof Snapshot)) refuse(`rollBack takes what snapshot() gave, not ${describe(snapshot)}`);
    core().rollBack(this.#owned.handle, snapshot.handle);
  }

  /**
   * Loads a TensorFlow checkpoint into the variables that the graph's restore ops name. If no restore ops fit,
   * variables are matched by name. If any value is rejected, no variable changes.
   */
  restore(checkpoint: Checkpoint): void {
    const { index, shards, restoreOp } = checkOptions(checkpoint, ["index", "shards", "restoreOp"], "restore");
    const reader = new (require("./tensorflow/checkpoint.js").CheckpointReader)(index, shards);
    const restorer = restoreOp === undefined ? undefined : this.#graph.reference(restoreOp, "restoreOp");
    const parts = core().matchCheckpoint(this.#graph.handle, reader.list(), restorer);
    const values: FeedRecords = parts.map(({ variable, key, ...block }) => {
      const { name } = this.#graph.node(variable);
      return [[variable, 0], { elements: withErrorPrefix(name, () => reader.read(key, block), name), literal: false }];
    });
    core().setVariables(this.#owned.handle, values);
  }

  /**
   * Runs the loss and its gradients once, and says what is wrong with them, with statistics for every tensor, layer and
   * weight. The graph and the session are left as they were.
   */
  diagnose(loss: OutputLike, feeds?: Feeds, options?: DiagnoseOptions): Diagnosis {
    const { xs } = checkOptions(options, ["xs"], "diagnose");
    const record = core().diagnose(
      this.#handleWithGraph,
      this.#graph.reference(loss, "the loss"),
      this.#feedRecords(feeds),
      xs === undefined ? undefined : this.#graph.references(listOf(xs), "an x"),
    );
    return toDiagnosis(this.#graph, record);
  }

  /** Returns seeded random values for the placeholders that the fetches need, for use when no data is at hand. */
  randomFeeds(fetches: OutputLike | readonly OutputLike[], options?: RandomFeedOptions): Map<Output, Tensor> {
    const { given, batchSize = 8, seed = 0 } = checkOptions(options, ["given", "batchSize", "seed"], "randomFeeds");
    const made = core().randomBatch(
      this.#graph.handle,
      this.#graph.references(listOf(fetches), "a fetch"),
      this.#feedRecords(given),
      checkWholeNumber(batchSize, "batchSize"),
      checkWholeNumber(seed, "seed"),
    );
    return new Map(made.map(([id, value]) => [this.#graph.output(id), tensorFromRecord(value)]));
  }

  /**
   * Compares the gradient of `ys` with central differences, at these feeds and the present variables.
   * The graph and the session are left as they were.
   */
  checkGradients(
    ys: OutputLike | readonly OutputLike[],
    xs: OutputLike | readonly OutputLike[],
    feeds?: Feeds,
    options?: CheckOptions,
  ): GradientCheck {
    const record = core().checkGradients(
      this.#handleWithGraph,
      this.#graph.references(listOf(ys), "a y"),
      this.#graph.references(listOf(xs), "an x"),
      this.#feedRecords(feeds),
      gradientCheckRequest(options),
    );
    return toGradientCheck(this.#graph, record);
  }

  /**
   * Repeats a run with the random numbers that were drawn last, without keeping its effects, and traces a NaN or an
   * infinity back to the node that made it. Returns null if no node made such a value and none that was supplied
   * reaches a fetch.
   */
  explainNonFinite(fetches: OutputLike | readonly OutputLike[], feeds?: Feeds, options?: RunOptions): NonFinite | null {
    const record = core().explainNonFinite(
      this.#handleWithGraph,
      this.#graph.references(listOf(fetches), "a fetch"),
      this.#feedRecords(feeds),
      this.#graph.references(targetsOf(options, "explainNonFinite"), "a target"),
    );
    return record && toNonFinite(this.#graph, record);
  }

  /** Repeats a run for a tenth of a second, without keeping its effects, and reports each node's time and fate. */
  profile(fetches: OutputLike | readonly OutputLike[], feeds?: Feeds, options?: RunOptions): ProfileEntry[] {
    const records = core().profile(
      this.#handleWithGraph,
      this.#graph.references(listOf(fetches), "a fetch"),
      this.#feedRecords(feeds),
      this.#graph.references(targetsOf(options, "profile"), "a target"),
    );
    return toProfile(this.#graph, records);
  }

  /** Frees the session and its variables. Calling it again does nothing. */
  dispose(): void {
    this.#owned.release();
    this.#runs = [];
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get handle(): Handle {
    return this.#owned.handle;
  }

  /** @internal */
  get graphState(): GraphState {
    return this.#graph;
  }

  #stagedRun(request: RunRequest): StagedRun {
    if (this.#revision !== this.#graph.revision) {
      this.#revision = this.#graph.revision;
      this.#runs = [];
    }
    const runs = this.#runs;
    if (runs[0]?.matches(request)) return runs[0];
    const found = runs.findIndex((run) => run.matches(request));
    const position = found >= 0 ? found : Math.min(runs.length, MAX_STAGED_RUNS - 1);
    const run = found >= 0 ? runs[found] : this.#prepare(runs[position]?.id ?? position, request);
    runs.splice(position, 1);
    runs.unshift(run);
    return run;
  }

  #prepare(id: number, request: RunRequest): StagedRun {
    const feedDTypes = core().prepareRun(
      this.#owned.handle,
      id,
      this.#graph.references(request.fetches, "a fetch"),
      this.#graph.references(request.feeds, "a feed"),
      this.#graph.references(request.targets, "a target"),
    );
    return new StagedRun(id, request, feedDTypes);
  }

  #feedRecords(feeds: Feeds | undefined): FeedRecords {
    const [keys, values] = splitFeeds(feeds);
    return this.#graph.references(keys, "a feed").map((reference, i) => [reference, feedToValue(keys[i], values[i])]);
  }

  /** Returns the session's handle, but throws if the graph is disposed. Calls that return nodes need the graph. */
  get #handleWithGraph(): Handle {
    void this.#graph.handle;
    return this.#owned.handle;
  }
}

/** @internal */
export function handleOfSession(session: unknown, graph: Graph): Handle {
  if (!(session instanceof Session)) refuse(`session must be a Session, not ${describe(session)}`);
  if (session.graphState !== graph.state)
    refuse("the session is of another graph; give one that was made for this graph");
  return session.handle;
}
