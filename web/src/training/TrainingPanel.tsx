import "./training.css";
import { LinePlot } from "../plots/LinePlot";
import type { StepMetrics, TrainingInfo } from "../sandbox/running";
import { graph } from "../state/graph";
import { labelOf } from "../state/names";
import { formatElement } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";
import { ProblemNote } from "../ui/ProblemNote";
import { ShortList } from "../ui/ShortList";
import { pause, play, reset, trainingState } from "./progress";

const MAX_NORMS = 6;

function TrainingCharts({ training: { loss, variables }, latest }: { training: TrainingInfo; latest: StepMetrics }) {
  const metrics = trainingState.value.metrics.value;
  const series = (pick: (entry: StepMetrics) => number) => ({
    xs: metrics.map(({ step }) => step),
    values: metrics.map(pick),
  });
  return (
    <>
      <div class="controls spread">
        <span>
          <NodeLink name={loss} />{" "}
          <span class="type muted" data-step={latest.step}>
            at step {latest.step}
          </span>
        </span>
        <span class="scalar">{formatElement(latest.loss, "float64", 4)}</span>
      </div>
      <LinePlot label="Loss by step" height={130} {...series((entry) => entry.loss)} />
      <h3>Gradient norms</h3>
      <ul class="norms" aria-label="Gradient norms">
        <ShortList
          most={MAX_NORMS}
          wrap={(button) => <li>{button}</li>}
          items={variables.map((variable, index) => (
            <li key={variable}>
              <NodeLink name={variable} />
              <LinePlot
                hidesAxes
                height={18}
                label={`Norm for ${labelOf(variable)} by step`}
                {...series(({ norms }) => norms[index] ?? 0)}
              />
              <span class="code">{formatElement(latest.norms[index], "float64", 3)}</span>
            </li>
          ))}
        />
      </ul>
    </>
  );
}

export function TrainingPanel() {
  const { training } = graph.value;
  if (!training) return null;
  const { playing, metrics, problem } = trainingState.value;
  const latest = metrics.value.at(-1);
  return (
    <section class="stack training" aria-label="Training">
      <div class="controls">
        <h3>Training</h3>
        <button type="button" class="small" onClick={reset}>
          Reset
        </button>
        <button type="button" class="small primary" onClick={playing.value ? pause : play}>
          {playing.value ? "Pause" : "Play"}
        </button>
      </div>
      <div class="stack">
        <ProblemNote problem={problem.value} />
        {latest ? (
          <TrainingCharts training={training} latest={latest} />
        ) : (
          <p class="muted">Press Play to minimise {labelOf(training.loss)}.</p>
        )}
      </div>
    </section>
  );
}
