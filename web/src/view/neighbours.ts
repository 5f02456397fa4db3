// Finds the box that an arrow key moves to in the drawing.

import type { Box, PlacedGroup, PlacedNode, Placement, Point } from "../layout/drawing";
import { GROUP_HEADER } from "../layout/metrics";

export const DIRECTIONS = new Map<string, Point>([
  ["ArrowUp", { x: 0, y: -1 }],
  ["ArrowDown", { x: 0, y: 1 }],
  ["ArrowLeft", { x: -1, y: 0 }],
  ["ArrowRight", { x: 1, y: 0 }],
]);

/** Sideways distance counts this many times as much as distance in the arrow's direction. */
const SIDEWAYS_COST = 3;
const HEADER_WIDTH = 120;

type Placed = PlacedNode | PlacedGroup;

export const boxesOf = ({ nodes, groups }: Placement): Placed[] => [...nodes, ...groups];

export const boxOf = (placement: Placement, id: string | null | undefined): Placed | undefined =>
  boxesOf(placement).find((box) => box.id === id);

/** Returns the part of a box that takes the focus, which for an unfolded group is its title. */
export const handleOf = (box: Placed): Box =>
  "unfolded" in box && box.unfolded ? { x: box.x, y: box.y, width: HEADER_WIDTH, height: GROUP_HEADER } : box;

export function centreOf(box: Placed): Point {
  const { x, y, width, height } = handleOf(box);
  return { x: x + width / 2, y: y + height / 2 };
}

export function minBy<T>(items: T[], cost: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>((best, item) => (best && cost(best) <= cost(item) ? best : item), undefined);
}

/** Finds the nearest box in a direction. Up and down prefer a box that an edge joins to the start. */
export function neighbour(placement: Placement, start: Placed, direction: Point): Placed | undefined {
  const origin = centreOf(start);
  function offset(box: Placed) {
    const centre = centreOf(box);
    const [x, y] = [centre.x - origin.x, centre.y - origin.y];
    return { ahead: x * direction.x + y * direction.y, aside: Math.abs(x * direction.y + y * direction.x) };
  }
  const joined = new Set(
    placement.edges.flatMap(({ from, to }) => {
      if (direction.y > 0 && from === start.id) return [to];
      return direction.y < 0 && to === start.id ? [from] : [];
    }),
  );
  const ahead = boxesOf(placement).filter((box) => offset(box).ahead > 1);
  const alongEdges = ahead.filter(({ id }) => joined.has(id));
  if (alongEdges.length > 0) return minBy(alongEdges, (box) => offset(box).ahead + offset(box).aside);
  return minBy(ahead, (box) => offset(box).ahead + SIDEWAYS_COST * offset(box).aside);
}
