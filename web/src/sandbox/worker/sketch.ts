import {
  Graph,
  type Loss,
  type LossOptions,
  type MinimizeOptions,
  type Model,
  type Node,
  type OpenOptions,
  type Output,
  type OutputLike,
  type RandomFeedOptions,
  Session,
  type Snapshot,
  type TensorLike,
  type Training,
} from "gradscope";
import { toProblem } from "../../rpc/problem";
import { checkPictureOptions } from "../picture";
import type { LossInfo, PictureOptions, SliderOptions, Source } from "../protocol";
import { evaluate, runningLine, type ScriptValues } from "./evaluate";
import type { CachedModel, LoadRequest, ModelCache } from "./model-cache";
import { checkPlot, checkSliderOptions, type Plot, type PlotOptions } from "./plot-requests";

/** Holds the graph that a script built, and the session that runs it. */
export class Sketch {
  /** Maps each node's name to the script line that made it. */
  readonly lines = new Map<string, number | undefined>();
  /** The feeds, pictures and sliders are keyed by output name. */
  readonly feeds = new Map<string, TensorLike>();
  readonly pictures = new Map<string, Partial<PictureOptions>>();
  readonly sliders = new Map<string, SliderOptions>();
  plots: Plot[] = [];
  values: ScriptValues = { variables: new Map(), discarded: new Map() };
  randomFeeds: Omit<RandomFeedOptions, "given"> | undefined;
  loss: LossInfo | undefined;
  graph = this.#newGraph();
  training: (Training & { loss: Output }) | undefined;
  /** This is the model that the script loaded. The model cache owns it. */
  opened: CachedModel | undefined;
  /** The graph starts with this many nodes from a file. */
  nodesFromFile = 0;
  #session: Session | undefined;
  /** This is a `load` call whose model the cache has not opened yet. */
  #awaited: LoadRequest | undefined;

  constructor(
    private readonly source: Source,
    private readonly modelCache: ModelCache,
  ) {}

  get model(): Model | undefined {
    return this.opened?.model;
  }

  /** Returns the name of the loss to diagnose. */
  get objective(): string {
    const name = this.loss?.loss ?? this.training?.loss.name;
    if (!name) throw new Error("There is no loss yet. Call diagnose(output) in the script.");
    return name;
  }

  get session(): Session {
    this.#session ??= this.model?.session ?? new Session(this.graph);
    return this.#session;
  }

  /** Returns true if another script has since loaded the same model, which removed this sketch's nodes from it. */
  get isDisplaced(): boolean {
    return this.opened !== undefined && this.opened.user !== this;
  }

  /**
   * Runs the script. `load` cannot wait for a model to open, so it aborts the script, which reruns once the model is
   * open.
   */
  async build(): Promise<void> {
    for (;;) {
      this.#startAfresh();
      try {
        this.values = await evaluate(this.source.script);
      } catch (error) {
        if (!this.#awaited) throw error;
      }
      if (!this.#awaited) return;
      await this.modelCache.open(this.#awaited);
    }
  }

  /** Saves the model's variables. Returns undefined if there is no model, or if the script disposed of it. */
  snapshot(): Snapshot | undefined {
    try {
      return this.model?.session.snapshot();
    } catch {
      return undefined;
    }
  }

  noteNode(node: Node): void {
    this.lines.set(node.name, runningLine());
  }

  dispose(): void {
    if (this.opened) return;
    this.#session?.dispose();
    this.graph.dispose();
  }

  #newGraph(): Graph {
    return new Graph({ onNode: (node) => this.noteNode(node) });
  }

  #startAfresh(): void {
    this.dispose();
    this.lines.clear();
    this.feeds.clear();
    this.pictures.clear();
    this.sliders.clear();
    this.plots = [];
    this.loss = this.randomFeeds = undefined;
    this.graph = this.#newGraph();
    this.training = this.opened = this.#session = this.#awaited = undefined;
    this.nodesFromFile = 0;
    this.#defineGlobals();
  }

  /** Defines the script's globals. Saved sketches depend on them for ever, so add to them sparingly. */
  #defineGlobals(): void {
    Object.assign(globalThis, {
      graph: this.graph,
      s: this.graph.root,
      model: this.model,
      feed: (target: OutputLike, value: TensorLike, slider: SliderOptions = {}) => {
        const { name } = this.graph.output(target);
        this.sliders.set(name, checkSliderOptions(slider));
        this.feeds.set(name, value);
      },
      plot: (y: OutputLike, x: OutputLike | OutputLike[], options: PlotOptions = {}) => {
        this.plots.push(checkPlot(this.graph, y, x, options));
      },
      feedRandom: (options: Sketch["randomFeeds"] = {}) => {
        this.session.randomFeeds([], options); // This reports a bad option at the calling script line.
        this.randomFeeds = options;
      },
      picture: (target: OutputLike, options: Partial<PictureOptions> = {}) => {
        this.pictures.set(this.graph.output(target).name, checkPictureOptions(options));
      },
      diagnose: (output: OutputLike, options?: LossOptions) => this.#diagnose(output, options),
      train: (loss: OutputLike, options?: MinimizeOptions) => this.#train(loss, options),
      load: (fileName: string, options?: OpenOptions) => this.#load(fileName, options),
    });
  }

  #diagnose(target: OutputLike, options?: LossOptions): Output {
    if (this.loss) throw new Error("A sketch diagnoses one loss. Call diagnose() once.");
    const output = this.graph.output(target);
    const isLossAlready = options === undefined && output.shape?.length === 0;
    const { loss, kind }: Loss = isLossAlready ? { loss: output, kind: "mean" } : this.graph.root.loss(output, options);
    const hasRandomLabels = options?.labels === undefined && kind !== "mean" && kind !== "element";
    this.loss = { loss: loss.name, output: output.name, kind, hasRandomLabels, line: runningLine() ?? null };
    return loss;
  }

  #train(loss: OutputLike, options?: MinimizeOptions): Training {
    if (this.training) throw new Error("A sketch trains one loss. Add the losses up, and call train() once.");
    const training = this.graph.root.minimize(loss, options);
    this.training = { ...training, loss: this.graph.output(loss) };
    return training;
  }

  #load(file: string, options: OpenOptions | undefined): Model {
    const { files } = this.source;
    if (!files.has(file)) {
      throw new Error(`No file named "${file}" is open. Drop it on the page, or choose it with Open.`);
    }
    if (this.opened || this.graph.nodes.length > 0) {
      throw new Error("load() starts the graph, so call it once, before adding nodes.");
    }
    const opened = this.#takeFromCache({ files, file, options });
    // The error is created here so that its stack has the script line of this `load` call.
    if (!opened.model) throw new Error(toProblem(opened.loadError).message);
    this.dispose();
    this.#session = undefined;
    opened.user = this;
    this.opened = opened;
    this.graph = opened.model.graph;
    this.nodesFromFile = this.graph.nodes.length;
    this.#defineGlobals();
    return opened.model;
  }

  #takeFromCache(wanted: LoadRequest): CachedModel {
    const opened = this.modelCache.find(wanted);
    try {
      opened?.model?.reset();
      if (opened) return opened;
    } catch {
      // An earlier script disposed of the model, so it is opened again.
      if (opened) this.modelCache.close(opened);
    }
    this.#awaited ??= wanted;
    throw new Error(`"${wanted.file}" is being opened.`);
  }
}
