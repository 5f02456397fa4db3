import "./view.css";
import { effect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { toggleFold } from "../state/folding";
import { graph, scriptProblem } from "../state/graph";
import { layoutProblem, placedSketchNumber, placement, placing } from "../state/placement";
import { select, selectedNode } from "../state/selection";
import { ProblemNote } from "../ui/ProblemNote";
import { Camera } from "./camera";
import { decorate } from "./decorate";
import { Scene } from "./Scene";

const ZOOM_STEP = 1.3;

/** Returns the function that undoes it. */
function steer(camera: Camera): () => void {
  let shown: string | undefined;
  const subscriptions = [
    placement.subscribe((placed) => camera.setContent(placed)),
    placedSketchNumber.subscribe(() => camera.fit()),
    // A node is brought into sight once when it is selected, which may be only after its group has unfolded.
    effect(() => {
      const box = placement.value.nodes.find(({ id }) => id === selectedNode.value?.name);
      if (box && box.id !== shown) camera.show(box);
      shown = box?.id;
    }),
  ];
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    camera.dispose();
  };
}

function summary(): string {
  const { length } = graph.value.nodes;
  if (scriptProblem.value && length > 0) return "as it was before the script's error";
  return `${length.toLocaleString("en")} ${length === 1 ? "node" : "nodes"}`;
}

export function GraphPane() {
  const svg = useRef<SVGSVGElement>(null);
  const scene = useRef<SVGGElement>(null);
  const camera = useRef<Camera | null>(null);

  useLayoutEffect(() => {
    if (!svg.current || !scene.current) return;
    camera.current = new Camera(svg.current, scene.current);
    return steer(camera.current);
  }, []);

  return (
    <section class="pane graph" aria-label="Graph" aria-busy={placing.value}>
      <div class="bar">
        <h2>
          Graph <span class="summary muted">{summary()}</span>
        </h2>
        <div class="zoom">
          <button type="button" aria-label="Zoom out" onClick={() => camera.current?.zoomBy(1 / ZOOM_STEP)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => camera.current?.zoomBy(ZOOM_STEP)}>
            +
          </button>
          <button type="button" onClick={() => camera.current?.fit()}>
            Fit
          </button>
        </div>
      </div>
      <ProblemNote problem={layoutProblem.value} />
      <svg
        ref={svg}
        class="drawing"
        aria-label="Drawing of the graph"
        onClick={() => select(null)}
        onKeyDown={(event) => event.key === "Escape" && select(null)}
      >
        <g ref={scene}>
          <Scene placement={placement.value} decorate={decorate} onNode={select} onGroup={toggleFold} />
        </g>
      </svg>
    </section>
  );
}
