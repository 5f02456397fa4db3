import { scaleOf, Ticks } from "../training/Curve";

const MOST_DOTS = 40;

interface Props {
  values: (number | null)[];
  shown: number;
  label: string;
  onPick(trip: number): void;
}

/** A value against the trips. A red line marks the first trip in which it is not finite. */
export function TripPlot({ values, shown, label, onPick }: Props) {
  const points = values.flatMap((value, step) => (value !== null && Number.isFinite(value) ? [{ step, value }] : []));
  const spoilt = values.findIndex((value) => value !== null && !Number.isFinite(value));
  const { share } = scaleOf(points);
  const last = Math.max(1, values.length - 1);
  const x = (trip: number) => (100 * trip) / last;
  const places = points.map(({ step, value }) => `${x(step)},${100 - 100 * share(value)}`);

  function pickAt({ currentTarget, clientX }: { currentTarget: Element; clientX: number }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    onPick(Math.max(0, Math.min(Math.round((last * (clientX - left)) / width), values.length - 1)));
  }

  return (
    <div class="chart trip-plot">
      {points.length > 0 ? <Ticks points={points} /> : <span />}
      <svg
        class="curve"
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={label}
        onPointerDown={pickAt}
      >
        <path class="shown" d={`M${x(shown)},0V100`} />
        {spoilt >= 0 && <path class="spoilt" d={`M${x(spoilt)},0V100`} />}
        <polyline points={places.join(" ")} />
        {places.length <= MOST_DOTS && <path class="dots" d={places.map((place) => `M${place}h0`).join("")} />}
      </svg>
    </div>
  );
}
