import type { CurveData } from "../sandbox/plots";
import { labelOf } from "../state/names";
import { formatElement } from "../ui/format";
import { fillDot, Plot, type PlotCanvas, strokeLine } from "./Plot";

const ORDERS = [
  { prime: "", colour: 1, width: 3, dash: [] },
  { prime: "′", colour: 0, width: 2, dash: [] },
  { prime: "″", colour: 2, width: 2, dash: [5, 4] },
];

/** Plots a function with its first two derivatives, and its tangent at the current x. */
export function CurvePlot({ data: { y, xs, positions, orders, at } }: { data: CurveData }) {
  const [value = Number.NaN, slope = Number.NaN] = at.orders;
  const [name, xName] = [labelOf(y), labelOf(xs[0] ?? "")];

  function draw(canvas: PlotCanvas) {
    const ends = [positions[0] ?? 0, positions.at(-1) ?? 0];
    strokeLine(
      canvas,
      ends.map((x) => [x, value + slope * (x - at.x)]),
      "ink",
      1,
    );
    for (const [order, here] of at.orders.entries())
      fillDot(canvas, [at.x, here], ORDERS[order]?.colour ?? 0, order === 0 ? 6 : 4);
  }

  return (
    <figure>
      <figcaption>
        <span>
          {xName} = {formatElement(at.x, "float64", 4)}
        </span>
        {at.orders.map((here, order) => (
          <span key={order} class={`key colour-${ORDERS[order]?.colour}`}>
            {name}
            {ORDERS[order]?.prime} = {formatElement(here, "float64", 4)}
          </span>
        ))}
        {orders.length === 1 && <span class="muted">It has no gradient.</span>}
      </figcaption>
      <Plot
        label={`${name} against ${xName}`}
        xs={positions}
        lines={orders.map((values, order) => ({ colour: 0, ...ORDERS[order], values }))}
        draw={draw}
      />
    </figure>
  );
}
