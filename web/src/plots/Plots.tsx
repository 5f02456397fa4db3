import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { type Problem, toProblem } from "../rpc/problem";
import type { PlotData } from "../sandbox/plots";
import { current, outcome } from "../state/current";
import { graph } from "../state/graph";
import { ask } from "../state/sandbox";
import { readFeeds } from "../state/values";
import { trainingState } from "../training/progress";
import { oneAtATime } from "../ui/one-at-a-time";
import { ProblemNote } from "../ui/ProblemNote";
import { CurvePlot } from "./CurvePlot";
import { ContourPlot, RegionPlot } from "./PlanePlots";

const sampled = signal<{ sketch: number; plots?: PlotData[]; problem?: Problem } | null>(null);

const resample = oneAtATime(async () => {
  const state = current.peek();
  const build = state.build.peek();
  if (!build.graph.hasPlots) return;
  const answer = await readFeeds()
    .then((feeds) => ask("plots", { feeds }))
    .then(
      (plots) => ({ plots }),
      (error) => ({ problem: toProblem(error) }),
    );
  if (build === current.peek().build.peek()) sampled.value = { sketch: state.id, ...answer };
});

function AnyPlot({ data }: { data: PlotData }) {
  if (data.kind === "curve") return <CurvePlot data={data} />;
  return data.kind === "contours" ? <ContourPlot data={data} /> : <RegionPlot data={data} />;
}

/** Shows the plots that the script asks for, and resamples them when the script, the feeds or the training change. */
export function Plots() {
  const { id, typedFeeds } = current.value;
  useEffect(() => void resample(), [graph.value, typedFeeds.value, outcome.value, trainingState.value.metrics.value]);
  if (!graph.value.hasPlots) return null;
  const { plots = [], problem = null } = sampled.value?.sketch === id ? sampled.value : {};
  return (
    <section class="plots" aria-label="Plots">
      <ProblemNote problem={problem} />
      {plots.map((data, index) => (
        <AnyPlot key={index} data={data} />
      ))}
    </section>
  );
}
