import type { Feeds, Snapshot } from "gradscope";
import type { FeedRequest, StepMetrics, TrainingProgress } from "../running";
import type { Runner } from "./run";
import type { Sketch } from "./sketch";

/** One request trains for at most this long, so that the curve moves smoothly and Pause responds at once. */
const TIME_SLICE_MS = 50;

/** A trajectory with more points than this is thinned out. */
const MAX_PATH_POINTS = 2000;

/** Training pauses when the loss has risen for this many steps in a row, by over `GROWTH_TO_PAUSE` times its size. */
const RISES_TO_PAUSE = 6;
const GROWTH_TO_PAUSE = 100;

const NOT_FINITE =
  "Paused: the loss or a gradient is not finite, or too large to measure. " +
  "The values below are those of that step. If the loss grew, lower the learning rate.";

/** Takes the steps that the script's `train` call set up. */
export class Trainer {
  #initial?: Snapshot;
  #stepsTaken = 0;
  #first: number | undefined;
  /** Holds the latest run of losses in which each was greater than the one before. */
  #rising: number[] = [];

  constructor(private readonly runner: Runner) {}

  get #training(): NonNullable<Sketch["training"]> {
    const { training } = this.runner.sketch;
    if (!training) throw new Error("There is nothing to train. Call train(loss) in the script.");
    return training;
  }

  train(request: FeedRequest & { steps: number }): TrainingProgress {
    const { graph, session } = this.runner.sketch;
    const feeds = this.runner.prepare(request);
    this.#initial ??= session.snapshot();
    const atStart = session.snapshot();
    try {
      return graph.scratch(() => this.#takeSteps(request.steps, feeds, atStart));
    } finally {
      atStart.dispose();
    }
  }

  reset(): void {
    if (this.#initial) this.runner.sketch.session.rollBack(this.#initial);
    for (const plot of this.runner.sketch.plots) plot.trajectory = [];
    this.#stepsTaken = 0;
    this.#first = undefined;
    this.#rising = [];
  }

  /** Records a loss. Returns the reason to pause if the loss keeps growing. */
  #noteLoss(loss: number): string | null {
    this.#first ??= loss;
    if (loss <= (this.#rising.at(-1) ?? loss)) this.#rising = [];
    const [start = loss] = this.#rising;
    const rises = this.#rising.push(loss) - 1;
    const hasGrown = loss - start > GROWTH_TO_PAUSE * Math.abs(start) && loss > this.#first;
    if (rises < RISES_TO_PAUSE || !hasGrown) return null;
    this.#rising = [];
    const [from, to] = [start, loss].map((value) => Number(value.toPrecision(3)));
    return (
      `Paused: the loss has grown in each of the last ${rises} steps, from ${from} to ${to}. ` +
      "The steps overshoot, so lower the learning rate."
    );
  }

  #extendPaths(feeds: Feeds): void {
    const { plots, session } = this.runner.sketch;
    for (const plot of plots.filter(({ kind }) => kind === "contours")) {
      const [x = 0, y = 0] = session
        .run(plot.xs, feeds)
        .flatMap(({ data }) => Array.from<unknown, number>(data, Number));
      if (plot.trajectory.push([x, y]) <= MAX_PATH_POINTS) continue;
      // The first steps are the longest, so they are all kept.
      plot.trajectory = plot.trajectory.filter((_, i) => i < MAX_PATH_POINTS / 2 || i % 2 === 0);
    }
  }

  #takeSteps(most: number, feeds: Feeds, atStart: Snapshot): TrainingProgress {
    const { graph, session } = this.runner.sketch;
    const { loss, gradients, step } = this.#training;
    const s = graph.root;
    const lossAndNorms = [s.sum(loss), ...gradients.map((gradient) => s.sqrt(s.sum(s.square(gradient))))];
    const takeStep = () => session.run(lossAndNorms, feeds, { targets: step }).map(({ data }) => Number(data[0]));

    const metrics: StepMetrics[] = [];
    const end = performance.now() + TIME_SLICE_MS;
    do {
      this.#extendPaths(feeds);
      const [loss = NaN, ...norms] = takeStep();
      if (![loss, ...norms].every(Number.isFinite)) {
        // The step has corrupted the variables, so training is replayed to just before it, where the cause can be
        // found.
        session.rollBack(atStart);
        metrics.forEach(takeStep);
        return { metrics, pauseReason: NOT_FINITE };
      }
      metrics.push({ step: this.#stepsTaken++, loss, norms });
      const pauseReason = this.#noteLoss(loss);
      if (pauseReason) return { metrics, pauseReason };
    } while (metrics.length < most && performance.now() < end);
    return { metrics, pauseReason: null };
  }
}
