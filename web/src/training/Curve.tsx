import { formatElement } from "../ui/format";

export interface Point {
  step: number;
  value: number;
}

/** Losses and norms fall through powers of ten, so the scale is logarithmic where they do and it can be. */
export function scaleOf(points: Point[]) {
  const values = points.map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const logarithmic = low > 0 && high > 20 * low;
  const warp = logarithmic ? Math.log : Number;
  const share = (value: number) => (high === low ? 0.5 : (warp(value) - warp(low)) / (warp(high) - warp(low)));
  return { low, high, logarithmic, share };
}

export function Curve({ points, label }: { points: Point[]; label: string }) {
  const { share } = scaleOf(points);
  const lastStep = Math.max(1, points.at(-1)?.step ?? 0);
  const line = points.map(({ step, value }) => `${(100 * step) / lastStep},${100 - 100 * share(value)}`).join(" ");
  return (
    <svg class="curve" viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={label}>
      <polyline points={line} />
    </svg>
  );
}

export function Ticks({ points }: { points: Point[] }) {
  const { low, high, logarithmic } = scaleOf(points);
  return (
    <div class="ticks">
      <span>{formatElement(high, "float64", 3)}</span>
      {logarithmic && <span>log</span>}
      <span>{formatElement(low, "float64", 3)}</span>
    </div>
  );
}

/** A curve with its extremes written beside it. */
export function Chart({ points, label }: { points: Point[]; label: string }) {
  return (
    <div class="chart">
      <Ticks points={points} />
      <Curve points={points} label={label} />
    </div>
  );
}
