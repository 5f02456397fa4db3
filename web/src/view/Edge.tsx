import type { PlacedEdge, Point } from "../layout/drawing";
import { colourClass } from "../ui/colours";

/** Describes what is drawn on an edge besides its line. Weights run from 0 to 1 and set line widths. */
export interface EdgeDecoration {
  weight: number;
  isNonFinite: boolean;
  /** This describes the gradient that flows back along the edge. */
  back?: {
    colour: string;
    weight: number;
    state: "flows" | "zero" | "non-finite";
    /**
     * `total` labels the whole gradient at the edge's source. `share` labels this edge's contribution, if that differs.
     */
    total: string;
    share?: string;
  };
}

const ARROW = { length: 7, halfWidth: 3.5 };
const BACK_WIDTHS = { least: 1.5, most: 9 };
/** The backward arrow is drawn this far to the left of its edge. */
export const BACK_OFFSET = 11;

/** Builds an SVG path that leaves and reaches each point vertically. */
function curveThrough(points: Point[]): string {
  const segments = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x} ${y}`;
    const middle = (last.y + y) / 2;
    return `C${last.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return segments.join("");
}

interface Props {
  edge: PlacedEdge;
  mark: string;
  decoration: EdgeDecoration | undefined;
}

export function Edge({ edge: { points, colour, dashed }, mark, decoration }: Props) {
  const tip = points.at(-1);
  if (!tip) return null;
  const base = tip.y - ARROW.length;
  const shaft = points.map(({ x, y }, index) => ({ x, y: index < points.length - 2 ? y : Math.min(y, base) }));
  return (
    <g class={`edge ${colourClass(colour)} ${dashed ? "dashed" : ""} ${decoration?.isNonFinite ? "spoilt" : mark}`}>
      <path class="shaft" d={curveThrough(shaft)} style={decoration && { strokeWidth: 1 + 1.5 * decoration.weight }} />
      <path class="head" d={`M${tip.x} ${tip.y}L${tip.x - ARROW.halfWidth} ${base}h${2 * ARROW.halfWidth}z`} />
    </g>
  );
}

/** Draws the gradient's arrow beside an edge, pointing at the edge's source. */
export function BackEdge({
  edge: { from, to, points },
  back,
}: {
  edge: PlacedEdge;
  back: NonNullable<EdgeDecoration["back"]>;
}) {
  const [tip, ...rest] = points.map(({ x, y }) => ({ x: x - BACK_OFFSET, y }));
  if (!tip) return null;
  const width = BACK_WIDTHS.least + (BACK_WIDTHS.most - BACK_WIDTHS.least) * back.weight;
  const [base, halfWidth] = [tip.y + ARROW.length + width / 2, ARROW.halfWidth + width / 2];
  const shaft = [
    { x: tip.x, y: base },
    ...rest.map(({ x, y }, index) => ({ x, y: index === 0 ? Math.max(y, base) : y })),
  ];
  return (
    <g class={`edge back ${back.state}`} style={{ color: back.colour }} data-from={from} data-to={to}>
      <path class="shaft" d={curveThrough(shaft)} style={{ strokeWidth: width }} />
      <path class="head" d={`M${tip.x} ${tip.y}L${tip.x - halfWidth} ${base + 0.5}h${2 * halfWidth}z`} />
    </g>
  );
}
