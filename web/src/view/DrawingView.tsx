import "./view.css";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ScopeSwitches } from "../gradients/ScopeSwitches";
import { layerId, ownerOfGroup } from "../grouping/tree";
import { nodeOf } from "../sandbox/names";
import { current } from "../state/current";
import { grouping } from "../state/drawing";
import { graph, nodesByName, scriptProblem } from "../state/graph";
import { hidesScript } from "../state/panes";
import { layoutOverdue, layoutProblem, placement, retryLayout } from "../state/placement";
import { pointedGroup } from "../state/related";
import { select, selectedNode } from "../state/selection";
import { showsBackprop } from "../state/visibility";
import { ProblemNote } from "../ui/ProblemNote";
import { decorateEdge } from "./backprop-marks";
import { lastFocused, ViewController, ZOOM_STEP } from "./controller";
import { decorate } from "./decorate";
import { Legend } from "./Legend";
import { Minimap } from "./Minimap";
import { boxesOf, boxOf, minBy } from "./neighbours";
import { Scene } from "./Scene";

const KEYS =
  "Arrow keys move between nodes. Enter selects a node, or folds or unfolds a scope. Backspace folds the scope " +
  "round the focus. Plus and minus zoom, 0 fits, and slash searches.";

function tabStop(): string | undefined {
  const placed = placement.value;
  const first = () => minBy(boxesOf(placed), ({ y }) => y);
  return (boxOf(placed, selectedNode.value?.name) ?? boxOf(placed, lastFocused.value) ?? first())?.id;
}

/** Finds the node that a group stands for: the node of the same name, or the result of a layer without sublayers. */
function nodeOfGroup(id: string): string | undefined {
  if (nodesByName.value.has(ownerOfGroup(id))) return ownerOfGroup(id);
  const layer = graph.value.layers.find(({ name }) => layerId(name) === id);
  return layer && !grouping.value.groups.find((group) => group.id === id)?.holdsLayers
    ? nodeOf(layer.output)
    : undefined;
}

function EmptyNote() {
  if (graph.value.nodes.length > 0 || !(scriptProblem.value || current.value.build.value.source)) return null;
  return (
    <p class="muted empty-drawing">
      {scriptProblem.value
        ? "The script has an error, so there is no graph."
        : "The nodes that the script makes are drawn here."}
    </p>
  );
}

/** Shows the drawing for the Graph and Backprop views. */
export function DrawingView({ scene }: { scene: RefObject<SVGGElement | null> }) {
  const svg = useRef<SVGSVGElement>(null);
  const [controller, setController] = useState<ViewController>();

  useLayoutEffect(() => {
    if (!svg.current || !scene.current) return;
    const made = new ViewController(svg.current, scene.current);
    setController(made);
    return () => made.dispose();
  }, []);

  function pressGroup(id: string) {
    controller?.toggle(id);
    const node = nodeOfGroup(id);
    if (node !== undefined) select(node);
  }

  return (
    <div class="drawing-view">
      <ProblemNote problem={layoutProblem.value} />
      {layoutOverdue.value && (
        <div class="bar notice">
          <p role="status">The layout is still busy, or has died.</p>
          <button type="button" onClick={retryLayout}>
            Lay out again
          </button>
        </div>
      )}
      <div class="canvas">
        <svg
          ref={svg}
          class="drawing"
          role="application"
          aria-label="Drawing of the graph"
          aria-description={KEYS}
          onClick={() => select(null)}
          onKeyDown={(event) => controller?.onKeyDown(event)}
        >
          <g ref={scene}>
            <Scene
              placement={placement.value}
              decorate={decorate}
              decorateEdge={showsBackprop.value ? decorateEdge : undefined}
              tabStop={tabStop()}
              onNode={(id) => select(nodeOf(id))}
              onGroup={pressGroup}
              onFocus={(id, byKeyboard) => controller?.onFocus(id, byKeyboard)}
              onPointAtGroup={(id) => (pointedGroup.value = id)}
            />
          </g>
        </svg>
        <EmptyNote />
        {controller && <Minimap camera={controller.camera} />}
      </div>
      <div class="bar view-foot">
        {showsBackprop.value ? <Legend /> : <ScopeSwitches />}
        <div class="tools">
          <button type="button" aria-label="Zoom out" onClick={() => controller?.camera.zoomBy(1 / ZOOM_STEP)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => controller?.camera.zoomBy(ZOOM_STEP)}>
            +
          </button>
          <button type="button" onClick={() => controller?.camera.fit()}>
            Fit
          </button>
          <button type="button" class="widen" onClick={() => (hidesScript.value = !hidesScript.value)}>
            {hidesScript.value ? "Show script" : "Hide script"}
          </button>
        </div>
      </div>
    </div>
  );
}
