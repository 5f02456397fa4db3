import { useEffect, useRef, useState } from "preact/hooks";
import type { Summary } from "../sandbox/running";
import { formatElement, formatShape } from "../ui/format";
import type { Grid } from "./grid";
import { cssColour, heat } from "./heat";

const MAX_PIXELS = 512;
const LARGEST_CELL = 24;

/** Paints a grid. A pixel that covers several elements shows the most extreme, so that a lone NaN is never lost. */
function paint(canvas: HTMLCanvasElement, grid: Grid, summary: Summary): void {
  const { width, height } = canvas;
  const extremes = new Float64Array(width * height);
  for (let row = 0; row < grid.rows; row++) {
    for (let column = 0; column < grid.columns; column++) {
      const pixel = Math.floor((row * height) / grid.rows) * width + Math.floor((column * width) / grid.columns);
      const value = Number(grid.at(row, column));
      if (Number.isNaN(value) || Math.abs(value) > Math.abs(extremes[pixel] ?? 0)) extremes[pixel] = value;
    }
  }
  const image = new ImageData(width, height);
  for (const [pixel, value] of extremes.entries()) image.data.set(heat(value, summary), 4 * pixel);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

export function HeatScale({ summary }: { summary: Summary }) {
  if (!summary.range) return null;
  const { min, max } = summary.range;
  const stop = (value: number) => `${cssColour(heat(value, summary))} ${(100 * (value - min)) / (max - min || 1)}%`;
  const stops = (min < 0 && max > 0 ? [min, 0, max] : [min, max]).map(stop);
  return (
    <>
      {formatElement(min, "float64", 3)}
      <span class="heat-scale" style={{ background: `linear-gradient(to right, ${stops.join()})` }} />
      {formatElement(max, "float64", 3)}
    </>
  );
}

export function HeatMap({ grid, summary }: { grid: Grid; summary: Summary }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<string | null>(null);
  useEffect(() => {
    if (canvas.current) paint(canvas.current, grid, summary);
  }, [grid, summary]);

  function point({ offsetX, offsetY }: PointerEvent) {
    const { clientWidth = 1, clientHeight = 1 } = canvas.current ?? {};
    const cell = (share: number, count: number) => Math.max(0, Math.min(Math.floor(share * count), count - 1));
    const [row, column] = [cell(offsetY / clientHeight, grid.rows), cell(offsetX / clientWidth, grid.columns)];
    setPointed(`${formatShape(grid.indexAt(row, column))} = ${formatElement(grid.at(row, column), grid.dtype)}`);
  }

  return (
    <figure class="heat-map">
      <canvas
        ref={canvas}
        role="img"
        aria-label={`Heat map of ${grid.rows} by ${grid.columns} elements`}
        width={Math.min(grid.columns, MAX_PIXELS)}
        height={Math.min(grid.rows, MAX_PIXELS)}
        style={{ maxWidth: `${Math.max(grid.columns * LARGEST_CELL, 120)}px` }}
        onPointerMove={point}
        onPointerLeave={() => setPointed(null)}
      />
      <figcaption>{pointed ?? <HeatScale summary={summary} />}</figcaption>
    </figure>
  );
}
