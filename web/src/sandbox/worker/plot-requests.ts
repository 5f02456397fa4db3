// Validates the arguments of a script's `plot` calls, and the slider options of its `feed` calls.

import type { Graph, Output, OutputLike } from "gradscope";
import type { Interval, Point } from "../plots";
import type { SliderOptions } from "../protocol";

export interface PlotOptions {
  range?: Interval | [Interval, Interval];
  /** A contour plot joins the rows of this `[n, 2]` tensor with a line. */
  path?: OutputLike;
  /** A region plot takes the class of each point from this tensor. */
  labels?: OutputLike;
}

export interface Plot {
  kind: "curve" | "contours" | "regions";
  y: Output;
  xs: Output[];
  ranges: [Interval, Interval] | undefined;
  path: Output | undefined;
  labels: Output | undefined;
  /** A contour plot records here the values that its xs took during training. */
  trajectory: Point[];
}

function checkKeys(options: unknown, caller: string, known: string[]): void {
  const isObject = typeof options === "object" && options !== null && !Array.isArray(options);
  const unknown = isObject ? Object.keys(options).find((key) => !known.includes(key)) : String(options);
  if (unknown !== undefined)
    throw new Error(`${caller}() has no option "${unknown}". It takes { ${known.join(", ")} }.`);
}

const isInterval = (value: unknown): value is Interval =>
  Array.isArray(value) && value.length === 2 && value.every(Number.isFinite) && value[0] < value[1];

export function checkSliderOptions(options: SliderOptions): SliderOptions {
  checkKeys(options, "feed", ["range"]);
  if (options.range === undefined || isInterval(options.range)) return { ...options };
  throw new Error("A slider's range is two numbers, the lesser first, such as { range: [-2, 2] }.");
}

function kindOf(y: Output, xs: Output[]): Plot["kind"] {
  const shapes = xs.map(({ shape }) => JSON.stringify(shape)).join();
  if (y.shape?.length === 0 && shapes === "[]") return "curve";
  if (y.shape?.length === 0 && (shapes === "[2]" || shapes === "[],[]")) return "contours";
  if (y.shape?.length !== 0 && shapes === "[null,2]") return "regions";
  throw new Error(
    `plot() cannot draw ${y.name}, of shape ${JSON.stringify(y.shape)}, against ${shapes}. It draws a scalar against ` +
      "one scalar, two scalars or a vector of two, and a classifier's scores against points of shape [null, 2].",
  );
}

export function checkPlot(graph: Graph, target: OutputLike, x: OutputLike | OutputLike[], options: PlotOptions): Plot {
  const y = graph.output(target);
  const xs = [x].flat().map((each) => graph.output(each));
  const kind = kindOf(y, xs);
  checkKeys(options, "plot", ["range", ...{ curve: [], contours: ["path"], regions: ["labels"] }[kind]]);
  const { range, path, labels } = options;
  const ranges = isInterval(range) ? [range, range] : range;
  if (ranges !== undefined && !(Array.isArray(ranges) && ranges.length === 2 && ranges.every(isInterval)))
    throw new Error(
      "A plot's range is two numbers, the lesser first, such as [-2, 2], or one such pair for each axis.",
    );
  return {
    kind,
    y,
    xs,
    ranges: ranges as Plot["ranges"],
    path: path === undefined ? undefined : graph.output(path),
    labels: labels === undefined ? undefined : graph.output(labels),
    trajectory: [],
  };
}
