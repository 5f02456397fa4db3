import { useMemo } from "preact/hooks";
import type { Box, Placement } from "../layout/drawing";
import { placement } from "../state/placement";
import { colourClass } from "../ui/colours";
import type { Camera } from "./camera";
import { decorate } from "./decorate";

const LARGEST = { width: 96, height: 150 };
/** The minimap's sides are at least this long, so that a long, thin drawing is more than a line. */
const MIN_SIDE = 36;
/** A drawing may stick out of the pane by this much before it counts as cut off. */
const OVERFLOW_TOLERANCE = 8;

function Boxes({ placed: { nodes, groups } }: { placed: Placement }) {
  const draw = ({ id, x, y, width, height, colour }: Box & { id: string; colour: number | null }) => (
    <rect key={id} class={`${colourClass(colour)} ${decorate(id).marks.join(" ")}`} {...{ x, y, width, height }} />
  );
  return <g class="minimap-boxes">{[...groups.filter(({ unfolded }) => !unfolded), ...nodes].map(draw)}</g>;
}

/** Shows a miniature of the drawing while part of it is off screen. Pressing or dragging moves the view. */
export function Minimap({ camera }: { camera: Camera }) {
  const placed = placement.value;
  const { x, y, width, height } = camera.visible.value;
  const boxes = useMemo(() => <Boxes placed={placed} />, [placed]);
  const isWhole = Math.max(x, y, placed.width - x - width, placed.height - y - height) < OVERFLOW_TOLERANCE;
  if (isWhole || placed.width === 0) return null;
  const scale = Math.min(LARGEST.width / placed.width, LARGEST.height / placed.height);

  function follow({ currentTarget, clientX, clientY, buttons, pointerId }: PointerEvent & { currentTarget: Element }) {
    if (buttons !== 1) return;
    currentTarget.setPointerCapture(pointerId);
    const area = currentTarget.getBoundingClientRect();
    const share = (offset: number, size: number) => Math.max(0, Math.min(offset / size, 1));
    camera.moveTo({
      x: placed.width * share(clientX - area.left, area.width),
      y: placed.height * share(clientY - area.top, area.height),
    });
  }

  const [left, top] = [Math.max(x, 0), Math.max(y, 0)];
  return (
    <div class="minimap">
      <svg
        role="img"
        aria-label="Minimap"
        width={Math.max(placed.width * scale, MIN_SIDE)}
        height={Math.max(placed.height * scale, MIN_SIDE)}
        viewBox={`0 0 ${placed.width} ${placed.height}`}
        preserveAspectRatio="none"
        onPointerDown={follow}
        onPointerMove={follow}
      >
        {boxes}
        <rect
          class="minimap-view"
          x={left}
          y={top}
          width={Math.max(Math.min(x + width, placed.width) - left, 0)}
          height={Math.max(Math.min(y + height, placed.height) - top, 0)}
        />
      </svg>
    </div>
  );
}
