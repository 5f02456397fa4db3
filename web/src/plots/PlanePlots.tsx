// Draws the plots over two variables: contours and class regions.

import { type ContourMultiPolygon, contours } from "d3-contour";
import type { ContourData, Grid, RegionData } from "../sandbox/plots";
import { labelOf } from "../state/names";
import { formatElement } from "../ui/format";
import { fillDot, Plot, type PlotCanvas, strokeLine } from "./Plot";

const LEVELS = 12;
const ARROW = { length: 52, head: 9 };
const MAX_STEP_DOTS = 60;

function outline({ context, box }: PlotCanvas, { size }: Grid, { coordinates }: ContourMultiPolygon): void {
  context.beginPath();
  for (const ring of coordinates.flat()) {
    for (const [index, [column = 0, row = 0]] of ring.entries())
      context[index === 0 ? "moveTo" : "lineTo"](
        box.left + (box.width * column) / size,
        box.top + box.height * (1 - row / size),
      );
  }
}

function Plane({
  grid: {
    ranges: [xRange, yRange],
  },
  label,
  draw,
}: {
  grid: Grid;
  label: string;
  draw(canvas: PlotCanvas): void;
}) {
  return <Plot {...{ label, xRange, yRange, draw }} xs={xRange} lines={[{ values: [null, null], colour: "ink" }]} />;
}

/** Draws the gradient's direction. The arrow has a fixed length, since a gradient is not in the units of the axes. */
function drawArrow({ context, x, y, colour }: PlotCanvas, { at, gradient }: ContourData): void {
  if (!gradient || !Math.hypot(...gradient)) return;
  // Dividing by each axis's scale keeps the arrow at a right angle to the contours, even if the two scales differ.
  const angle = Math.atan2(gradient[1] / (y(1) - y(0)), gradient[0] / (x(1) - x(0)));
  context.save();
  context.translate(x(at[0]), y(at[1]));
  context.rotate(angle);
  context.fillStyle = colour(0);
  context.fillRect(0, -1.25, ARROW.length - ARROW.head, 2.5);
  context.fill(new Path2D(`M${ARROW.length} 0l${-ARROW.head} -5v10z`));
  context.restore();
}

const formatPoint = (point: number[]) => `(${point.map((part) => formatElement(part, "float64", 3)).join(", ")})`;

/** Plots a function's contours, darker where it is higher, with its gradient and the optimiser's path. */
export function ContourPlot({ data }: { data: ContourData }) {
  const { y, xs, size, values, at, gradient, path } = data;
  function draw(canvas: PlotCanvas) {
    const { context, colour } = canvas;
    // The levels are quantiles of the values, so that a narrow valley shows as well as the slopes around it.
    const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
    const levels = Array.from(
      { length: LEVELS },
      (_, i) => sorted[Math.floor(sorted.length * ((i + 0.7) / LEVELS) ** 1.6)] ?? 0,
    );
    context.fillStyle = context.strokeStyle = colour(1);
    context.lineWidth = 1;
    for (const band of contours()
      .size([size, size])
      .thresholds([...new Set(levels)])(values)) {
      outline(canvas, data, band);
      context.globalAlpha = 0.035;
      context.fill("evenodd");
      context.globalAlpha = 0.45;
      context.stroke();
    }
    context.globalAlpha = 1;
    strokeLine(canvas, path, "ink");
    for (const point of path.slice(0, MAX_STEP_DOTS)) fillDot(canvas, point, "ink", 3.5);
    drawArrow(canvas, data);
    fillDot(canvas, at, 0, 6);
  }
  const names = xs.map(labelOf).join(", ");
  return (
    <figure>
      <figcaption>
        <span>
          {labelOf(y)} at {names} = {formatPoint(at)}
        </span>
        {gradient && <span class="key colour-0">gradient {formatPoint(gradient)}</span>}
        {path.length > 1 && <span class="key">path to {formatPoint(path.at(-1) ?? at)}</span>}
      </figcaption>
      <Plane grid={data} label={`Contours of ${labelOf(y)} over ${names}`} draw={draw} />
    </figure>
  );
}

/** Plots points in the colours of their labels, over the regions in which each class has the highest score. */
export function RegionPlot({ data }: { data: RegionData }) {
  const { y, xs, size, values, points, labels } = data;
  function draw(canvas: PlotCanvas) {
    canvas.context.globalAlpha = 0.2;
    for (const winner of new Set(values)) {
      outline(
        canvas,
        data,
        contours()
          .size([size, size])
          .contour(
            values.map((value) => Number(value === winner)),
            0.5,
          ),
      );
      canvas.context.fillStyle = canvas.colour(winner);
      canvas.context.fill("evenodd");
    }
    canvas.context.globalAlpha = 1;
    for (const [index, point] of points.entries()) fillDot(canvas, point, labels[index] ?? "ink", 3.5);
  }
  return (
    <figure>
      <figcaption>
        <span>Regions of {labelOf(y)}</span>
        {[...new Set([...labels, ...values])]
          .sort((a, b) => a - b)
          .map((label) => (
            <span key={label} class={`key colour-${label % 5}`}>
              class {label}
            </span>
          ))}
      </figcaption>
      <Plane grid={data} label={`Regions of ${labelOf(y)} over ${labelOf(xs[0] ?? "")}`} draw={draw} />
    </figure>
  );
}
