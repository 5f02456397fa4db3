import type { Node, Output, Tensor } from "gradscope";
import type { Fed, Progress, Reading } from "../running";
import type { Runner } from "./run";

/** Short enough for the curve to move smoothly and for Pause to feel immediate. */
const TURN_MS = 50;

/** Takes the steps that the script's `train` call set up. */
export class Trainer {
  readonly #step: Node;
  /** The loss, then the norm of each gradient. */
  readonly #gauges: Output[];
  #initial?: Record<string, Tensor>;
  #stepsTaken = 0;

  constructor(private readonly runner: Runner) {
    const { training, graph } = runner.sketch;
    if (!training) throw new Error("There is nothing to train. Call train(loss) in the script.");
    this.#step = training.step;
    this.#gauges = runner.addUnlisted(() => {
      const s = graph.root.subScope("gauges");
      const total = (x: Output) => s.sum(s.reshape(x, [-1]), 0);
      return [total(training.loss), ...training.gradients.map((gradient) => s.sqrt(total(s.square(gradient))))];
    });
  }

  train(request: Fed & { steps: number }): Progress {
    const { session } = this.runner.sketch;
    const feeds = this.runner.prepare(request);
    const takeStep = () => session.run(this.#gauges, feeds, { targets: this.#step }).map(({ data }) => Number(data[0]));
    const atStart = session.getVariables();
    this.#initial ??= atStart;

    const readings: Reading[] = [];
    const end = performance.now() + TURN_MS;
    do {
      const [loss = NaN, ...norms] = takeStep();
      if (![loss, ...norms].every(Number.isFinite)) {
        // That step has spoilt the variables. Go back to just before it, where its cause can be found.
        session.setVariables(atStart);
        readings.forEach(takeStep);
        return { readings, diverged: true };
      }
      readings.push({ step: this.#stepsTaken++, loss, norms });
    } while (readings.length < request.steps && performance.now() < end);
    return { readings, diverged: false };
  }

  reset(): void {
    if (this.#initial) this.runner.sketch.session.setVariables(this.#initial);
    this.#stepsTaken = 0;
  }
}
