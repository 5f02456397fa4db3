// Defines the sampled data of the plots that a script asks for.

export type Interval = [low: number, high: number];
export type Point = [x: number, y: number];

interface Plotted {
  /** `y` and `xs` are names of outputs. */
  y: string;
  xs: string[];
}

export interface CurveData extends Plotted {
  kind: "curve";
  positions: number[];
  /** Row 0 has the function's value at each position. Rows 1 and 2 have its derivatives, if they exist. */
  orders: number[][];
  /** This holds the current x, with the function's value and derivatives there. */
  at: { x: number; orders: number[] };
}

/** A grid has the values at the centres of `size` by `size` cells, row by row from the lowest y. */
export interface Grid {
  ranges: [Interval, Interval];
  size: number;
  values: number[];
}

export interface ContourData extends Plotted, Grid {
  kind: "contours";
  at: Point;
  gradient: Point | null;
  path: Point[];
}

/** Each value of this grid is the class with the highest score in that cell. */
export interface RegionData extends Plotted, Grid {
  kind: "regions";
  points: Point[];
  labels: number[];
}

export type PlotData = CurveData | ContourData | RegionData;

/** Returns a range that is symmetric about zero and contains the value. */
export function intervalAround(value: number): Interval {
  const reach = Math.abs(value) <= 4 ? 5 : 10 ** Math.ceil(Math.log10(1.25 * Math.abs(value)));
  return Number.isFinite(reach) ? [-reach, reach] : [-5, 5];
}

/**
 * Returns the range of a scalar's slider and of its plot axis. That is the `declared` range, or else one around the
 * script's value. If `value` lies outside it, a range around `value` is used instead.
 */
export function sliderRange(declared: Interval | undefined, scripted: number, value: number): Interval {
  const [low, high] = declared ?? intervalAround(scripted);
  return value >= low && value <= high ? [low, high] : intervalAround(value);
}
