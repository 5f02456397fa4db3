// Samples the graph for the plots that a script asks for.

import { GradscopeError, type Output, type TensorLike } from "gradscope";
import {
  type ContourData,
  type CurveData,
  type Grid,
  type Interval,
  intervalAround,
  type PlotData,
  type Point,
  type RegionData,
  sliderRange,
} from "../plots";
import type { FeedRequest } from "../running";
import type { Plot } from "./plot-requests";
import type { Runner } from "./run";
import type { Sketch } from "./sketch";

const CURVE_POINTS = 201;
const CONTOUR_CELLS = 40;
const REGION_CELLS = 96;
const MARGIN = 0.15;

const pairs = (numbers: number[]) => numbers.flatMap((x, i): Point[] => (i % 2 ? [] : [[x, numbers[i + 1] ?? 0]]));

function cellCentres([[left, right], [bottom, top]]: Grid["ranges"], size: number): Point[] {
  return Array.from({ length: size * size }, (_, cell) => [
    left + ((right - left) * ((cell % size) + 0.5)) / size,
    bottom + ((top - bottom) * (Math.floor(cell / size) + 0.5)) / size,
  ]);
}

function intervalOver(values: number[]): Interval {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [
    finite.reduce((a, b) => Math.min(a, b), Infinity),
    finite.reduce((a, b) => Math.max(a, b), -Infinity),
  ];
  return low < high ? [low - MARGIN * (high - low), high + MARGIN * (high - low)] : intervalAround(low);
}

class Sampler {
  constructor(
    private readonly sketch: Sketch,
    private readonly feeds: Map<string, TensorLike>,
  ) {}

  curve({ y, xs, ranges }: Plot): Omit<CurveData, "y" | "xs"> {
    const [x] = xs as [Output];
    const [first] = this.#gradients(y, xs);
    const orders = [y, ...(first ? [first, ...this.#gradients(first, xs)] : [])];
    const [now = 0, ...here] = this.#read([x, ...orders]);
    const [low, high] = ranges?.[0] ?? this.#rangeOf(x, now);
    const positions = Array.from({ length: CURVE_POINTS }, (_, i) => low + ((high - low) * i) / (CURVE_POINTS - 1));
    const rows = positions.map((position) => this.#read(orders, [[x.name, position]]));
    return {
      kind: "curve",
      positions,
      orders: orders.map((_, order) => rows.map((row) => row[order] ?? Number.NaN)),
      at: { x: now, orders: here },
    };
  }

  contours({ y, xs, ranges: given, path, trajectory }: Plot): Omit<ContourData, "y" | "xs"> {
    const [at = [0, 0], gradient = null] = pairs(this.#read([...xs, ...this.#gradients(y, xs)]));
    const start = trajectory[0] ?? at;
    const [across, up = across] = xs as [Output, Output?];
    const ranges = given ?? [this.#rangeOf(across, start[0]), this.#rangeOf(up, start[1])];
    const feedsAt = (point: Point) =>
      xs.map(({ name }, i): [string, TensorLike] => [name, xs.length === 1 ? point : (point[i] ?? 0)]);
    const values = cellCentres(ranges, CONTOUR_CELLS).flatMap((point) => this.#read([y], feedsAt(point)));
    const line = path ? pairs(this.#read([path])) : [...trajectory, at];
    return { kind: "contours", ranges, size: CONTOUR_CELLS, values, at, gradient, path: line };
  }

  regions({ y, xs, ranges: given, labels }: Plot): Omit<RegionData, "y" | "xs"> {
    const [x] = xs as [Output];
    const points = pairs(this.#read(xs));
    const ranges = given ?? [intervalOver(points.map(([across]) => across)), intervalOver(points.map(([, up]) => up))];
    // A single score per point is compared with a threshold. With several scores, the highest gives the class.
    const classes = (scores: Output, threshold: number) =>
      scores.shape?.length === 2 && scores.shape[1] !== 1 ? scores.argMax(1) : scores.greater(threshold);
    return {
      kind: "regions",
      ranges,
      size: REGION_CELLS,
      values: this.#read(
        [classes(y, y.node.op === "Sigmoid" ? 0.5 : 0)],
        [[x.name, cellCentres(ranges, REGION_CELLS)]],
      ),
      points,
      labels: labels ? this.#read([(labels.shape?.[1] ?? 1) === 1 ? labels : classes(labels, 0)]) : [],
    };
  }

  /** Returns the range of an output's slider, which is the default range of its axis. */
  #rangeOf({ name }: Output, now: number): Interval {
    const { sliders, feeds } = this.sketch;
    const scripted = feeds.get(name);
    return sliderRange(sliders.get(name)?.range, typeof scripted === "number" ? scripted : now, now);
  }

  /**
   * Adds the gradients of y. Returns none if y cannot be differentiated, and the plot then shows the function alone.
   */
  #gradients(y: Output, xs: Output[]): Output[] {
    try {
      return this.sketch.graph.addGradients(y, xs, { unconnected: "zero" });
    } catch (error) {
      if (error instanceof GradscopeError) return [];
      throw error;
    }
  }

  /** Runs the outputs, and returns all their elements in one flat list. */
  #read(outputs: Output[], changes: [string, TensorLike][] = []): number[] {
    const values = this.sketch.session.run(outputs, new Map([...this.feeds, ...changes]));
    return values.flatMap(({ data }) => Array.from<unknown, number>(data, Number));
  }
}

/** Samples every plot, and leaves the graph, the variables and the random state as they were. */
export function samplePlots(runner: Runner, request: FeedRequest): PlotData[] {
  const { graph, session, plots } = runner.sketch;
  const sampler = new Sampler(runner.sketch, runner.prepare(request));
  const before = session.snapshot();
  try {
    return graph.scratch(() =>
      plots.map((plot) => ({ ...sampler[plot.kind](plot), y: plot.y.name, xs: plot.xs.map(({ name }) => name) })),
    );
  } finally {
    session.rollBack(before);
    before.dispose();
  }
}
