import { Plot, type PlotCanvas } from "./Plot";

const MAX_DOTS = 40;
/** Losses and norms fall through powers of ten, so the scale is logarithmic where they span this factor. */
const MIN_SPAN_FOR_LOG = 100;

interface Props {
  label: string;
  height: number;
  values: (number | null)[];
  /** By default the xs count up from `firstX`. */
  xs?: number[];
  firstX?: number;
  /** The value at this index is marked with a line. */
  marked?: number;
  hidesAxes?: boolean;
  onPick?(index: number): void;
}

/** Plots values against steps, trips or indices. A red line marks the first value that is not finite. */
export function LinePlot({
  label,
  height,
  values,
  firstX = 0,
  xs = values.map((_, i) => firstX + i),
  marked,
  hidesAxes = false,
  onPick,
}: Props) {
  const finite = values.filter((value): value is number => Number.isFinite(value));
  const least = finite.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  const firstNonFinite = values.findIndex((value) => value !== null && !Number.isFinite(value));

  function draw({ context, x, colour, box }: PlotCanvas) {
    for (const [index, token] of [
      [marked, "muted"],
      [firstNonFinite, "danger"],
    ] as const) {
      const at = xs[index ?? -1];
      if (at === undefined) continue;
      context.fillStyle = colour(token);
      context.fillRect(x(at) - 1, box.top, 2, box.height);
    }
  }

  return (
    <Plot
      {...{ label, height, xs, hidesAxes, draw }}
      lines={[
        {
          values,
          colour: hidesAxes ? "wire" : "accent",
          width: hidesAxes ? 1.25 : 2,
          hasDots: !hidesAxes && values.length <= MAX_DOTS,
        },
      ]}
      isLogarithmic={least > 0 && finite.some((value) => value > MIN_SPAN_FOR_LOG * least)}
      hasWholeXs
      onPick={onPick && ((x) => onPick(Math.max(0, Math.min(Math.round(x - firstX), values.length - 1))))}
    />
  );
}
