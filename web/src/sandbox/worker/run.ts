import type { Node, Tensor, TensorLike, TraceEntry } from "gradscope";
import { toProblem } from "../../rpc/problem";
import { indexOf, nodeOf } from "../names";
import type { Fed, NodeRun, RunRequest } from "../running";
import { readFeeds } from "./feeds";
import { preview } from "./preview";
import type { Sketch } from "./sketch";

/** Runs a sketch, and keeps the values of the last run. */
export class Runner {
  readonly #unlisted = new Set<Node>();
  readonly #initializers: Node[];
  #latest = new Map<string, TraceEntry>();

  constructor(readonly sketch: Sketch) {
    const { graph } = sketch;
    const all = this.addUnlisted(() => graph.root.initializeVariables());
    this.#initializers = all.inputs.map((control) => graph.node(control.slice("^".length)));
  }

  /** Adds nodes that serve the page. They are no part of the sketch, so no run lists them. */
  addUnlisted<Made>(add: () => Made): Made {
    const { graph } = this.sketch;
    const before = graph.nodes.length;
    const made = add();
    for (const node of graph.nodes.slice(before)) this.#unlisted.add(node);
    return made;
  }

  /** Initialises the variables that have no value, and gives all the feeds. */
  prepare(request: Fed): Map<string, TensorLike> {
    const feeds = readFeeds(this.sketch, request);
    const { session, loaded } = this.sketch;
    const targets = this.#pendingInitializers();
    if (targets.length === 0) return feeds;
    // A file may hold initialisers that cannot run, for variables that nothing needs. A trace goes on past them.
    if (loaded.nodes > 0) session.trace(feeds, { targets });
    else session.run([], feeds, { targets });
    return feeds;
  }

  run(request: RunRequest): NodeRun[] {
    const { session } = this.sketch;
    const feeds = readFeeds(this.sketch, request);
    const write = (targets: (Node | string)[]) => (targets.length > 0 ? session.trace(feeds, { targets }) : []);
    // Reads see a variable as it was before their run's writes, so it takes another run to show what those did.
    const failedToInitialize = write(this.#pendingInitializers()).filter(
      ({ node, error }) => error && this.#initializers.includes(node),
    );
    const entries = [...failedToInitialize, ...write(request.targets), ...session.trace(feeds)];
    const listed = entries.filter(({ node }) => !this.#unlisted.has(node));
    this.#latest = new Map(listed.map((entry) => [entry.node.name, entry]));
    return Array.from(this.#latest, ([node, { outputs, error }]) => ({
      node,
      outputs: outputs?.map(preview) ?? [],
      problem: error ? toProblem(error) : null,
    }));
  }

  wholeValue(output: string): Tensor {
    const value = this.#latest.get(nodeOf(output))?.outputs?.[indexOf(output)];
    if (!value) throw new Error("Stop discarded this value. Run again to see all of it.");
    return value;
  }

  #pendingInitializers(): Node[] {
    const values = this.sketch.session.getVariables();
    return this.#initializers.filter(({ inputs: [variable = ""] }) => !Object.hasOwn(values, nodeOf(variable)));
  }
}
