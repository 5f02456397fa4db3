// Wraps uPlot for the whole page. A plot is redrawn when its container's size or the theme changes.

import "uplot/dist/uPlot.min.css";
import "./plots.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { formatElement } from "../ui/format";

/** A plot's `draw` callback gets this to draw with, in CSS pixels. */
export interface PlotCanvas {
  context: CanvasRenderingContext2D;
  x(value: number): number;
  y(value: number): number;
  /** Resolves a design token such as `accent`, or a palette index, because a canvas cannot read CSS variables. */
  colour(token: string | number): string;
  box: { left: number; top: number; width: number; height: number };
}

interface Line {
  values: (number | null)[];
  colour: string | number;
  width?: number;
  dash?: number[];
  hasDots?: boolean;
}

interface Props {
  label: string;
  /** Without a height, the plot fills its container. */
  height?: number;
  xs: number[];
  lines: Line[];
  xRange?: [number, number];
  yRange?: [number, number];
  isLogarithmic?: boolean;
  hasWholeXs?: boolean;
  hidesAxes?: boolean;
  draw?(canvas: PlotCanvas): void;
  onPick?: ((x: number) => void) | undefined;
}

const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));

function resolveColour(host: HTMLElement, token: string | number): string {
  const probe = host.appendChild(document.createElement("i"));
  if (typeof token === "number") probe.className = `colour-${token % 5}`;
  probe.style.color = `var(--${typeof token === "number" ? "colour" : token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function create(host: HTMLElement, props: Props): uPlot {
  const { xs, lines, xRange, yRange, isLogarithmic, hidesAxes, draw, onPick } = props;
  const colours = new Map<string | number, string>();
  const colour = (token: string | number) =>
    colours.get(token) ?? (colours.set(token, resolveColour(host, token)).get(token) as string);
  const axis: uPlot.Axis = {
    show: !hidesAxes,
    stroke: colour("muted"),
    font: `12px ${getComputedStyle(host).fontFamily}`,
    grid: { stroke: colour("rule"), width: 1 },
    ticks: { show: false },
    values: (_, splits) => splits.map((split) => (split === null ? "" : formatElement(split, "float64", 5))),
  };

  function drawOver(plot: uPlot) {
    const ratio = uPlot.pxRatio;
    const { left, top, width, height } = plot.bbox;
    const box = { left: left / ratio, top: top / ratio, width: width / ratio, height: height / ratio };
    const context = plot.ctx;
    context.save();
    context.scale(ratio, ratio);
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.clip();
    context.setLineDash([]);
    const position = (scale: string) => (value: number) => plot.valToPos(value, scale, true) / ratio;
    draw?.({ context, x: position("x"), y: position("y"), colour, box });
    context.restore();
  }

  const plot = new uPlot(
    {
      width: host.clientWidth,
      height: host.clientHeight,
      padding: hidesAxes ? [2, 0, 2, 0] : [8, 14, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: {
        x: { time: false, ...(xRange && { range: xRange }) },
        y: { distr: isLogarithmic ? 3 : 1, ...(yRange && { range: yRange }) },
      },
      axes: [
        { ...axis, size: 22, space: 44, ...(props.hasWholeXs && { incrs: WHOLE_STEPS }) },
        { ...axis, size: 50, space: 24, ...(isLogarithmic && { grid: { show: false } }) },
      ],
      series: [
        {},
        ...lines.map(({ colour: token, width = 2, dash = [], hasDots = false }) => ({
          stroke: colour(token),
          width,
          dash,
          points: { show: hasDots, fill: colour(token), size: 5 },
        })),
      ],
      hooks: { draw: [drawOver] },
    },
    [xs, ...lines.map(({ values }) => values.map((value) => (Number.isFinite(value) ? value : null)))],
    host,
  );
  if (onPick) plot.over.onpointerdown = ({ offsetX }) => onPick(plot.posToVal(offsetX, "x"));
  return plot;
}

export function Plot(props: Props) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return;
    let plot = create(element, props);
    function redraw() {
      plot.destroy();
      if (element) plot = create(element, props);
    }
    const sizes = new ResizeObserver(() => {
      if (plot.width !== element.clientWidth || plot.height !== element.clientHeight) redraw();
    });
    const themes = new MutationObserver(redraw);
    const system = matchMedia("(prefers-color-scheme: dark)");
    sizes.observe(element);
    themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    system.addEventListener("change", redraw);
    return () => {
      sizes.disconnect();
      themes.disconnect();
      system.removeEventListener("change", redraw);
      plot.destroy();
    };
  });
  return (
    <div
      ref={host}
      class={`plot ${props.onPick ? "pickable" : ""}`}
      style={{ height: props.height && `${props.height}px` }}
      role="img"
      aria-label={props.label}
      aria-description={`${props.xs.length} points`}
    />
  );
}

export function strokeLine(
  { context, x, y, colour }: PlotCanvas,
  points: readonly (readonly number[])[],
  token: string | number,
  width = 2,
): void {
  context.beginPath();
  for (const [across = 0, up = 0] of points) context.lineTo(x(across), y(up));
  context.strokeStyle = colour(token);
  context.lineWidth = width;
  context.lineJoin = "round";
  context.stroke();
}

export function fillDot(
  { context, x, y, colour }: PlotCanvas,
  [across, up]: [number, number],
  token: string | number,
  radius = 5,
): void {
  context.beginPath();
  context.arc(x(across), y(up), radius, 0, 2 * Math.PI);
  context.fillStyle = colour(token);
  context.strokeStyle = colour("surface");
  context.lineWidth = 1;
  context.fill();
  context.stroke();
}
