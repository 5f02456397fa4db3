import type { Node, Snapshot, Tensor, TensorLike } from "gradscope";
import { toProblem } from "../../rpc/problem";
import { indexOf, nodeOf } from "../names";
import type { FeedRequest, History, NodeRun, RunRequest } from "../running";
import { readFeeds } from "./feeds";
import { preview, toPlot } from "./preview";
import type { Sketch } from "./sketch";
import { type Entry, enclosingLoop, type Loop, ownTrips, splitTrips } from "./trips";

const toNodeRun = ({ node, outputs, error, trips }: Entry): NodeRun => ({
  node: node.name,
  outputs: outputs?.map((value) => value && preview(value)) ?? [],
  problem: error ? toProblem(error) : null,
  trips,
});

/** A pass is one trace of a run, with the state needed to compute the same values again. */
interface Pass {
  before: Snapshot;
  feeds: Map<string, TensorLike>;
  targets: string[];
  entries: Entry[];
}

/** Runs a sketch. It keeps the small values of the last run, and recomputes a large value on request. */
export class Runner {
  /** Initialisers are kept by name, because rebuilding a sketch replaces its nodes. */
  readonly #initializers: readonly { name: string; variable: string }[];
  #latest = new Map<string, Entry>();
  #trace: Entry[] = [];
  #passes: Pass[] = [];
  /** Caches the trips of each loop that has been asked about, by the loop's name. */
  readonly #loops = new Map<string, Loop | undefined>();

  constructor(readonly sketch: Sketch) {
    const { graph } = sketch;
    this.#initializers = graph
      .scratch(() => graph.root.initializeVariables().controlInputs)
      .map(({ name, inputs: [variable = ""] }) => ({ name, variable: nodeOf(variable) }));
  }

  /** Initialises the variables that have no value, and gives all the feeds. */
  prepare(request: FeedRequest): Map<string, TensorLike> {
    const { feeds } = readFeeds(this.sketch, request);
    const { session, model } = this.sketch;
    const targets = this.#pendingInitializers();
    if (targets.length === 0) return feeds;
    // A file may hold initialisers that cannot run, for variables that nothing needs. A trace goes on past them.
    if (model) session.summarize(feeds, { targets, mostElements: 0 });
    else session.run([], feeds, { targets });
    return feeds;
  }

  run(request: RunRequest): NodeRun[] {
    const { session } = this.sketch;
    const { feeds } = readFeeds(this.sketch, request);
    this.forget();
    const trace = (targets: string[]) => {
      const pass: Pass = { before: session.snapshot(), feeds, targets, entries: [] };
      this.#passes.push(pass);
      pass.entries = session.summarize(feeds, { targets });
      return pass.entries;
    };
    const write = (targets: string[]) => (targets.length > 0 ? trace(targets) : []);
    // Reads see a variable as it was before their run's writes, so it takes another run to show what those did.
    const failedToInitialize = write(this.#pendingInitializers()).filter(
      ({ node, error }) => error && this.#initializers.some(({ name }) => name === node.name),
    );
    const written = write(request.targets);
    const read = trace(request.wanted);
    const reread = new Set(read.map(({ node }) => node));
    const entries = [...failedToInitialize, ...written, ...read];
    this.#latest = new Map(entries.map((entry) => [entry.node.name, entry]));
    this.#trace = [...written.filter(({ node }) => !reread.has(node)), ...read];
    this.#hideTruncatedLoops();
    return Array.from(this.#latest.values(), toNodeRun);
  }

  history(output: string): History | null {
    const loop = this.#loopOf(output);
    if (!loop || loop.trips.length === 0) return null;
    const tensors = loop.trips.map((trip) => trip.get(nodeOf(output))?.outputs?.[indexOf(output)]);
    const shown = loop.trips.findLastIndex((trip) =>
      [...trip].every(([name, entry]) => this.#isShown(name, entry, output)),
    );
    const scalar = tensors.every((value) => !value?.shape.length);
    return { shown, isTruncated: loop.isTruncated, values: tensors.map(toPlot), scalar };
  }

  /** Shows one trip of a loop. For an inner loop, it also shows the enclosing trips of the outer loops. */
  pickTrip(output: string, index: number): { replaced: string[]; runs: NodeRun[] } {
    const loop = this.#loopOf(output);
    const trip = loop?.trips[index];
    if (!loop || !trip) throw new Error("Stop discarded the loop's trips. Run again to see them.");
    const [sample] = trip.values();
    const nested = [{ loop, trip }];
    for (let inner = this.#ownerOf(output); inner; inner = enclosingLoop(inner)) {
      const { name } = inner;
      const outer = enclosingLoop(inner) && this.#loopOf(name);
      const around = outer?.trips.find((each) =>
        each.get(name)?.trip?.every((number, i) => number === sample?.trip?.[i]),
      );
      if (outer && around) nested.unshift({ loop: outer, trip: around });
    }
    for (const each of nested) {
      for (const name of each.loop.members) this.#latest.delete(name);
      for (const [name, entry] of each.trip) this.#latest.set(name, entry);
    }
    const { members } = nested[0]?.loop ?? loop;
    const runs = [...this.#latest.values()].filter(({ node }) => members.has(node.name)).map(toNodeRun);
    return { replaced: [...members], runs };
  }

  /** Checks whether a trip's entry is the one shown. Nodes of the condition and of inner loops always pass. */
  #isShown(name: string, entry: Entry, output: string): boolean {
    const owner = this.#ownerOf(output);
    const isInCondition = owner?.bodies[0]?.nodes.includes(entry.node);
    return isInCondition || enclosingLoop(entry.node) !== owner || this.#latest.get(name) === entry;
  }

  /**
   * Hides the values in loops with more trips than were kept, so that the last kept trip is not mistaken for the last.
   */
  #hideTruncatedLoops(): void {
    for (const { node, trips } of [...this.#latest.values()]) {
      const inside = trips ? node.bodies[0]?.nodes[0] : undefined;
      const loop = inside && this.#loopOf(inside.name);
      for (const name of loop?.isTruncated ? loop.members : [])
        if (!this.#latest.get(name)?.error) this.#latest.delete(name);
    }
  }

  #ownerOf(output: string): Node | undefined {
    return enclosingLoop(this.sketch.graph.node(nodeOf(output)));
  }

  #loopOf(output: string): Loop | undefined {
    const owner = this.#ownerOf(output);
    const name = owner?.name ?? output;
    if (!this.#loops.has(name)) {
      this.#loops.set(name, owner ? splitTrips(owner, this.#trace) : ownTrips(nodeOf(output), this.#trace));
    }
    return this.#loops.get(name);
  }

  wholeValue(output: string): Tensor {
    const entry = this.#latest.get(nodeOf(output));
    const kept = entry?.outputs?.[indexOf(output)]?.tensor;
    if (kept) return kept;
    const pass = this.#passes.find(({ entries }) => entry && entries.includes(entry));
    const again = this.#repeat(pass, ({ feeds, targets }) =>
      this.sketch.session.summarize(feeds, { targets, mostElements: 0, whole: nodeOf(output) }),
    );
    const same = again.find(({ node, trip }) => node.name === nodeOf(output) && String(trip) === String(entry?.trip));
    const value = same?.outputs?.[indexOf(output)]?.tensor;
    if (!value) throw new Error(`The last run gave ${output} no value.`);
    return value;
  }

  /** Calls `action` with the feeds, the variables and the random numbers that the last run had. */
  asInLastRun<T>(action: (feeds: Pass["feeds"]) => T): T {
    return this.#repeat(this.#passes.at(-1), ({ feeds }) => action(feeds));
  }

  forget(): void {
    for (const { before } of this.#passes) before.dispose();
    this.#passes = [];
    this.#trace = [];
    this.#latest.clear();
    this.#loops.clear();
  }

  #repeat<T>(pass: Pass | undefined, action: (pass: Pass) => T): T {
    if (!pass) throw new Error("Stop discarded this value. Run again to see all of it.");
    const { session } = this.sketch;
    const now = session.snapshot();
    try {
      session.rollBack(pass.before);
      return action(pass);
    } finally {
      session.rollBack(now);
      now.dispose();
    }
  }

  #pendingInitializers(): string[] {
    const values = this.#initializers.length > 0 ? this.sketch.session.getVariables() : {};
    return this.#initializers.filter(({ variable }) => !Object.hasOwn(values, variable)).map(({ name }) => name);
  }
}
