// Routes edges across groups. An edge is split into one segment for each level that it passes: out of the groups around
// its source, across the innermost group that holds both ends, and into the groups around its target. Segments meet at
// ports on the groups' borders. Each level routes its own segments, and this file joins them into one path.

import type { Box, DrawingEdge, PlacedEdge, Placement, Point } from "./drawing";
import { type LevelLayout, linkKey } from "./level";
import { GROUP_HEADER } from "./metrics";
import type { VisibleEdge } from "./visible-edges";

export type Group = string | null;

/** A segment is the part of an edge that lies directly inside one group. */
export interface Segment {
  group: Group;
  from: string;
  to: string;
}

interface SplitEdge {
  edge: DrawingEdge;
  segments: Segment[];
}

/** A port's id is one of these prefixes followed by the id of the source whose edges pass through the port. */
export const ENTRY = "\nentry ";
export const EXIT = "\nexit ";
const ARROWHEAD_GAP = 14;
const LANE_GAP = 6;
const MAX_LANES_WIDTH = 24;

/** Splits an edge into segments, from source to target. Edges from one source share one port in each group. */
export function splitIntoSegments({ edge, source, target }: VisibleEdge): SplitEdge {
  const fork = source.findIndex((id, depth) => id !== target[depth]);
  const nesting = (chain: string[]) => chain.slice(fork + 1).map((id, i) => ({ group: chain[fork + i] ?? null, id }));
  const out = nesting(source).map(({ group, id }) => ({ group, from: id, to: EXIT + edge.from }));
  const across = { group: source[fork - 1] ?? null, from: source[fork] ?? "", to: target[fork] ?? "" };
  const into = nesting(target).map(({ group, id }) => ({ group, from: ENTRY + edge.from, to: id }));
  return { edge, segments: [...out.reverse(), across, ...into] };
}

/** A placed level is a level's layout with its position in the whole drawing. */
export interface PlacedLevel {
  layout: LevelLayout;
  origin: Point;
  border: Box;
}

export function required<K, V>(map: ReadonlyMap<K, V>, key: K): V {
  const value = map.get(key);
  if (value === undefined) throw new Error(`The layout has no place for ${key}.`);
  return value;
}

export function routeEdges(splitEdges: SplitEdge[], placedLevels: Map<Group, PlacedLevel>): PlacedEdge[] {
  // Several sources may share the link between two groups. Each gets a lane of its own.
  const lanes = new Map<string, Map<string, number>>();
  for (const { edge, segments } of splitEdges) {
    for (const { from, to } of segments) {
      const sources = lanes.get(linkKey(from, to)) ?? new Map<string, number>();
      if (!sources.has(edge.from)) sources.set(edge.from, sources.size);
      lanes.set(linkKey(from, to), sources);
    }
  }
  const offset = ({ from, to }: Segment, source: string) => {
    const sources = required(lanes, linkKey(from, to));
    return (required(sources, source) - (sources.size - 1) / 2) * Math.min(LANE_GAP, MAX_LANES_WIDTH / sources.size);
  };
  return splitEdges.map(({ edge, segments }) => ({
    ...edge,
    points: segments.flatMap((segment) => trace(segment, edge.from, offset(segment, edge.from), placedLevels)),
  }));
}

function trace(
  { group, from, to }: Segment,
  source: string,
  offset: number,
  placedLevels: Map<Group, PlacedLevel>,
): Point[] {
  /** Returns the x at which an edge meets a box: the port of an unfolded group, or the middle of any other box. */
  function crossing(placedLevel: PlacedLevel, id: string, port: string): number {
    const inner = placedLevels.get(id);
    const { x, width } = inner ? required(inner.layout.boxes, port) : required(placedLevel.layout.boxes, id);
    return (inner ?? placedLevel).origin.x + x + width / 2;
  }

  const placedLevel = required(placedLevels, group);
  const { layout, origin, border } = placedLevel;
  const [start, end] = [required(layout.boxes, from), required(layout.boxes, to)];
  const [bottom, top] = [origin.y + start.y + start.height, origin.y + end.y];
  const leave = from.startsWith(ENTRY) ? [border.y, border.y + GROUP_HEADER / 2] : [bottom, bottom + start.rowMargin];
  const arrive = to.startsWith(EXIT) ? [border.y + border.height] : [top - end.rowMargin, top];
  return [
    ...leave.map((y) => ({ x: crossing(placedLevel, from, EXIT + source), y })),
    ...required(layout.routes, linkKey(from, to)).map(({ x, y }) => ({ x: origin.x + x + offset, y: origin.y + y })),
    ...arrive.map((y) => ({ x: crossing(placedLevel, to, ENTRY + source), y })),
  ];
}

/** Spreads the arrowheads that enter one box side by side, in the left-to-right order of their edges. */
export function spreadArrowheads({ nodes, groups, edges }: Placement): void {
  const arrivals = new Map([...nodes, ...groups].map((box) => [box.id, { box, edges: [] as PlacedEdge[] }]));
  for (const edge of edges) arrivals.get(edge.to)?.edges.push(edge);
  const approach = ({ points }: PlacedEdge) => points.at(-3)?.x ?? 0;
  for (const { box, edges } of arrivals.values()) {
    const gap = Math.min(ARROWHEAD_GAP, box.width / (edges.length + 2));
    edges.sort((a, b) => approach(a) - approach(b));
    edges.forEach(({ points }, index) => {
      for (const point of points.slice(-2)) point.x += (index - (edges.length - 1) / 2) * gap;
    });
  }
}
