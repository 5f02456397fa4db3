import {
  Graph,
  type MinimizeOptions,
  type Node,
  type Output,
  type OutputLike,
  readGraph,
  Session,
  type TensorLike,
  type Training,
} from "gradscope";
import { indexOf, nodeOf } from "../names";
import type { Source } from "../protocol";
import { evaluate, runningLine } from "./evaluate";

/** What a script built, and the session that runs it. */
export class Sketch {
  /** By node name. */
  readonly lines = new Map<string, number | undefined>();
  /** By output name. */
  readonly feeds = new Map<string, TensorLike>();
  graph = new Graph({ onNode: (node) => this.#noteLine(node) });
  training?: Training & { loss: Output };
  #session?: Session;

  static async build(source: Source): Promise<Sketch> {
    const sketch = new Sketch(source);
    try {
      sketch.#defineGlobals();
      await evaluate(source.script);
      return sketch;
    } catch (error) {
      sketch.dispose();
      throw error;
    }
  }

  private constructor(readonly source: Source) {}

  get session(): Session {
    this.#session ??= new Session(this.graph);
    return this.#session;
  }

  output(name: string): Output {
    const output = this.graph.node(nodeOf(name)).outputs[indexOf(name)];
    if (!output) throw new Error(`The graph has no output named ${name}.`);
    return output;
  }

  dispose(): void {
    this.#session?.dispose();
    this.graph.dispose();
  }

  /** Saved sketches depend on these for ever: add to them sparingly. */
  #defineGlobals(): void {
    Object.assign(globalThis, {
      graph: this.graph,
      s: this.graph.root,
      feed: (target: OutputLike, value: TensorLike) => {
        this.feeds.set(this.output(String(target)).name, value);
      },
      train: (loss: OutputLike, options?: MinimizeOptions) => this.#train(loss, options),
      load: (fileName: string) => this.#load(fileName),
    });
  }

  #train(loss: OutputLike, options?: MinimizeOptions): Training {
    if (this.training) throw new Error("A sketch trains one loss. Add the losses up, and call train() once.");
    const training = this.graph.root.minimize(loss, options);
    this.training = { ...training, loss: this.output(String(loss)) };
    return training;
  }

  #load(fileName: string): void {
    const bytes = this.source.files.get(fileName);
    if (!bytes) throw new Error(`No file named "${fileName}" is open. Choose it with Open.`);
    if (this.graph.nodes.length > 0) throw new Error("load() starts the graph, so call it once, before adding nodes.");
    const loaded = readGraph(bytes);
    this.graph.dispose();
    this.graph = loaded;
    this.#defineGlobals();
  }

  #noteLine(node: Node): void {
    this.lines.set(node.name, runningLine());
  }
}
