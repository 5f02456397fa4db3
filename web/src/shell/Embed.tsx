// Shows the page as embedded in course notes: only the drawing, its plots and its sliders, already run.

import "./embed.css";
import { useEffect, useRef } from "preact/hooks";
import { Plots } from "../plots/Plots";
import { hasSlider, Slider, scalarFed } from "../run/Slider";
import { shownCall } from "../state/backprop";
import { graph, scriptProblem } from "../state/graph";
import { modelFeeds } from "../state/model";
import { labelOf } from "../state/names";
import { view } from "../state/panes";
import { failures, run, runProblem } from "../state/values";
import { EMBED_SUFFIX } from "../storage/link";
import { pause, play, trainingState } from "../training/progress";
import { ProblemNote } from "../ui/ProblemNote";
import { DrawingView } from "../view/DrawingView";
import { Notice } from "./Notice";

export function Embed() {
  const scene = useRef<SVGGElement>(null);
  const { nodes, training, loss } = graph.value;
  const isPlaying = trainingState.value.playing.value;
  useEffect(() => {
    if (nodes.length === 0) return;
    view.value = shownCall.value === null && !loss ? "Graph" : "Backprop";
    void run();
  }, [nodes]);
  return (
    <main class="embed">
      <Notice />
      <ProblemNote problem={scriptProblem.value ?? runProblem.value ?? failures.value[0]} />
      <div class="drawing-and-plots">
        <DrawingView scene={scene} />
        <Plots />
      </div>
      <div class="bar embed-controls">
        {training && (
          <button type="button" class="small primary" onClick={isPlaying ? pause : play}>
            {isPlaying ? "Pause" : "Play"}
          </button>
        )}
        {modelFeeds.value.filter(hasSlider).map((feed) => (
          <div key={feed.name} class="embed-slider">
            <span class="code">
              {labelOf(feed.name)} = {scalarFed(feed)}
            </span>
            <Slider feed={feed} />
          </div>
        ))}
        <a class="type muted" href={location.href.replace(EMBED_SUFFIX, "")} target="_blank" rel="noreferrer">
          Open in gradscope
        </a>
      </div>
    </main>
  );
}
