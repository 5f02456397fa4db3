import "./controls.css";
import { useRef } from "preact/hooks";
import { Findings } from "../diagnosis/Findings";
import { LayersView } from "../layers/LayersView";
import { formatNodeCount } from "../layout/metrics";
import { Plots } from "../plots/Plots";
import type { View } from "../state/current";
import { graph, scriptProblem } from "../state/graph";
import { nodeToShow } from "../state/highlight";
import { view } from "../state/panes";
import { placing } from "../state/placement";
import { selectedNode } from "../state/selection";
import { Tabs } from "../ui/Tabs";
import { DrawingView } from "./DrawingView";
import { ExportButton } from "./ExportButton";
import { Search } from "./Search";

const VIEWS: View[] = ["Graph", "Backprop", "Layers"];

function summary(): string {
  const { length } = graph.value.nodes;
  return scriptProblem.value && length > 0 ? "as it was before the script's error" : formatNodeCount(length);
}

function changeView(next: View): void {
  view.value = next;
  nodeToShow.value = selectedNode.value?.name ?? null;
}

export function ViewPane() {
  const scene = useRef<SVGGElement>(null);
  return (
    <section class="pane view" aria-label="View" aria-busy={placing}>
      <div class="bar view-head">
        <Tabs label="Views" names={VIEWS} chosen={view.value} onChoose={changeView} />
        <span class="node-count muted">{summary()}</span>
        <Search />
        <ExportButton scene={scene} />
      </div>
      <Findings />
      <div class="drawing-and-plots" hidden={view.value === "Layers"}>
        <DrawingView scene={scene} />
        <Plots />
      </div>
      {view.value === "Layers" && <LayersView />}
    </section>
  );
}
