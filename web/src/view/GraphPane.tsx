import "./view.css";
import "./controls.css";
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ScopeSwitches } from "../gradients/ScopeSwitches";
import { formatNodeCount } from "../layout/metrics";
import { graph, graphSketchNumber, nodesByName, scriptProblem } from "../state/graph";
import { ownerOfGroup } from "../state/grouping";
import { pointedGroup } from "../state/kinship";
import { layoutOverdue, layoutProblem, placement, placing, retryLayout } from "../state/placement";
import { select, selectedNode } from "../state/selection";
import { ProblemNote } from "../ui/ProblemNote";
import { decorate } from "./decorate";
import { ExportButtons } from "./ExportButtons";
import { boxesOf, boxOf, cheapest } from "./neighbours";
import { lastFocused, Pilot, ZOOM_STEP } from "./pilot";
import { Scene } from "./Scene";
import { Search } from "./Search";

const KEYS =
  "Arrow keys move between nodes. Enter selects a node, or folds or unfolds a scope. Backspace folds the scope " +
  "round the focus. Plus and minus zoom, 0 fits, and slash searches.";

function summary(): string {
  const { length } = graph.value.nodes;
  return scriptProblem.value && length > 0 ? "as it was before the script's error" : formatNodeCount(length);
}

function tabStop(): string | undefined {
  const placed = placement.value;
  const first = () => cheapest(boxesOf(placed), ({ y }) => y);
  return (boxOf(placed, selectedNode.value?.name) ?? boxOf(placed, lastFocused.value) ?? first())?.id;
}

export function GraphPane() {
  const svg = useRef<SVGSVGElement>(null);
  const scene = useRef<SVGGElement>(null);
  const pilot = useRef<Pilot | null>(null);
  const wide = useSignal(false);

  useLayoutEffect(() => {
    if (!svg.current || !scene.current) return;
    pilot.current = new Pilot(svg.current, scene.current);
    return () => pilot.current?.dispose();
  }, []);

  /** The box of a call, loop or branch stands for its node too. */
  function pressGroup(id: string) {
    pilot.current?.toggle(id);
    if (nodesByName.value.get(ownerOfGroup(id))?.box) select(ownerOfGroup(id));
  }

  return (
    <section class={`pane graph ${wide.value ? "wide" : ""}`} aria-label="Graph" aria-busy={placing}>
      <div class="bar">
        <h2>
          Graph <span class="node-count muted">{summary()}</span>
        </h2>
        <Search />
        <ExportButtons scene={scene} />
      </div>
      <ProblemNote problem={layoutProblem.value} />
      {layoutOverdue.value && (
        <div class="bar notice">
          <p role="status">The layout is still busy, or has died.</p>
          <button type="button" onClick={retryLayout}>
            Lay out again
          </button>
        </div>
      )}
      {graph.value.nodes.length === 0 && graphSketchNumber.value > 0 && (
        <p class="muted empty-drawing">The nodes that the script makes are drawn here.</p>
      )}
      <svg
        ref={svg}
        class="drawing"
        role="application"
        aria-label="Drawing of the graph"
        aria-description={KEYS}
        onClick={() => select(null)}
        onKeyDown={(event) => pilot.current?.onKeyDown(event)}
      >
        <g ref={scene}>
          <Scene
            placement={placement.value}
            decorate={decorate}
            tabStop={tabStop()}
            onNode={select}
            onGroup={pressGroup}
            onFocus={(id, byKeyboard) => pilot.current?.onFocus(id, byKeyboard)}
            onPointAtGroup={(id) => (pointedGroup.value = id)}
          />
        </g>
      </svg>
      <div class="bar graph-foot">
        <ScopeSwitches />
        <div class="tools">
          <button type="button" aria-label="Zoom out" onClick={() => pilot.current?.camera.zoomBy(1 / ZOOM_STEP)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => pilot.current?.camera.zoomBy(ZOOM_STEP)}>
            +
          </button>
          <button type="button" onClick={() => pilot.current?.camera.fit()}>
            Fit
          </button>
          <button type="button" class="widen" onClick={() => (wide.value = !wide.value)}>
            {wide.value ? "Show script" : "Hide script"}
          </button>
        </div>
      </div>
    </section>
  );
}
