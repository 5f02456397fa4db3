// Lays out one level, the direct children of one group, in rows with dagre. A link joins two boxes, or a box and a
// port, which is the point where an edge crosses the group's border. Links that would make dagre slow or its layout
// wide are withheld from it, and run down gutters at the sides.

import { Graph, layout } from "@dagrejs/dagre";
import { findChainLeaves } from "./chain-leaves";
import { findDetours, findLongLinks } from "./detours";
import type { Box, Point, Size } from "./drawing";
import { GROUP_PADDING } from "./metrics";

export interface Level {
  boxes: (Size & { id: string })[];
  /** Entries are the ports above all boxes, and exits are the ports below them. */
  entries: string[];
  exits: string[];
  /** Each link joins two boxes or ports, and is listed once. */
  links: [from: string, to: string][];
  /** These boxes are placed one below another, in this order. */
  stacked: string[];
}

/** A slot is a box with the distance that its row extends above and below it. */
type Slot = Box & { rowMargin: number };

export interface LevelLayout extends Size {
  /** The boxes include the ports, which have no size and lie on the top or bottom edge. */
  boxes: Map<string, Slot>;
  /** Maps a `linkKey` to the link's path from the row of one end to the row of the other, clear of every box. */
  routes: Map<string, Point[]>;
}

export const linkKey = (from: string, to: string): string => `${from}\n${to}`;

const SPACING = { ranksep: 32, nodesep: 22, edgesep: 14 };
/** More links to ports than this would fill the group, and slow dagre by the square of their number. */
const MAX_PORT_LINKS = 20;
/**
 * Real links outweigh the invisible helper edges. Weights are integers, as rounding can make dagre's ranking loop
 * forever.
 */
const LINK_WEIGHT = 100;
const MIN_COLUMNS = 4;
/** A level wider than this is tried again with its long links in a gutter, if it is small enough to do twice. */
const WIDE = 900;
const MAX_BOXES_RETRIED = 80;
const WORTHWHILE_NARROWING = 0.8;
const PORT = { width: 1, height: 1 };
const [TOP, BOTTOM] = ["top", "bottom"];

/** Dagre keeps nodes in plain objects, so it gets generated keys and never the user's names. */
type Keys = (id: string) => string;

/** Each pair names two boxes that stand side by side. */
export type Neighbours = [left: string, right: string][];

export function neighboursIn({ boxes }: LevelLayout): Neighbours {
  const row = ({ y, height }: Slot) => Math.round(y + height / 2);
  const sorted = [...boxes].filter(([, box]) => box.height > 0).sort(([, a], [, b]) => row(a) - row(b) || a.x - b.x);
  return sorted.flatMap(([id, box], index): Neighbours => {
    const next = sorted[index + 1];
    return next && row(next[1]) === row(box) ? [[id, next[0]]] : [];
  });
}

function solve(level: Level, key: Keys, kept: Neighbours): Graph {
  const { boxes, entries, exits, links, stacked } = level;
  const leaves = findChainLeaves(level);
  const graph = new Graph().setGraph({ ...SPACING, ...(leaves.length > 0 && { align: "UL" }) });
  for (const { id, width, height } of boxes) graph.setNode(key(id), { width, height });
  for (const port of [...entries, ...exits]) graph.setNode(key(port), { ...PORT });
  for (const [from, to] of links) graph.setEdge(key(from), key(to), { weight: LINK_WEIGHT });
  stacked.forEach((id, index) => {
    const next = stacked[index + 1];
    if (next !== undefined) graph.setEdge(key(id), key(next), {});
  });

  // Boxes without links would all stand in one row. Invisible edges wrap them into a block.
  const linked = new Set([...links.flat(), ...stacked]);
  const isolated = boxes.filter(({ id }) => !linked.has(id));
  const columns = Math.max(MIN_COLUMNS, Math.ceil(Math.sqrt(isolated.length / 2)));
  isolated.forEach(({ id }, index) => {
    const below = isolated[index + columns];
    if (below) graph.setEdge(key(id), key(below.id), {});
  });

  // Dagre cannot be told a node's row. Invisible edges hold the ports in the outermost rows, and keep boxes out.
  const boxKeys = boxes.map(({ id }) => key(id));
  const [firsts, lasts] = [new Set(graph.sources()), new Set(graph.sinks())];
  const [tight, loose] = [{ weight: LINK_WEIGHT * (links.length + 1) }, { minlen: 2, weight: 1 }];
  if (entries.length > 0) {
    graph.setNode(TOP, { ...PORT });
    for (const port of entries) graph.setEdge(TOP, key(port), { ...tight });
    for (const box of boxKeys) if (firsts.has(box)) graph.setEdge(TOP, box, { ...loose });
  }
  if (exits.length > 0) {
    graph.setNode(BOTTOM, { ...PORT });
    for (const port of exits) graph.setEdge(key(port), BOTTOM, { ...tight });
    for (const box of boxKeys) if (lasts.has(box)) graph.setEdge(box, BOTTOM, { ...loose });
  }
  const leafIds = new Set(leaves.map(([, leaf]) => leaf));
  const constraints = [...leaves, ...kept.filter(([left]) => !leafIds.has(left))]
    .map(([left, right]) => ({ left: key(left), right: key(right) }))
    .filter(({ left, right }) => graph.hasNode(left) && graph.hasNode(right));
  layout(graph, { constraints });
  return graph;
}

/**
 * Lays out a level. Pairs in `kept` that still share a row keep their order, so an edit does not shuffle the drawing.
 */
export function layOutLevel(level: Level, kept: Neighbours): LevelLayout {
  const ports = new Set([...level.entries, ...level.exits]);
  const inner = level.links.filter((ends) => !ends.some((id) => ports.has(id)));
  function withGutters(detours: Set<Level["links"][number]>): LevelLayout {
    const links = inner.filter((link) => !detours.has(link));
    return addGutters(level, layOutWithPorts({ ...level, entries: [], exits: [], links }, kept));
  }

  const detours = findDetours(inner);
  const crowded = detours.size > 0 || level.links.length - inner.length > MAX_PORT_LINKS;
  const plain = crowded ? withGutters(detours) : layOutWithPorts(level, kept);
  if (plain.width < Math.max(WIDE, plain.height) || level.boxes.length > MAX_BOXES_RETRIED) return plain;

  const narrow = withGutters(findLongLinks(inner, plain));
  return narrow.width < plain.width * WORTHWHILE_NARROWING ? narrow : plain;
}

/**
 * Routes the links that dagre was not given. Links from entry ports use the left gutter, and all other links the right.
 */
function addGutters(level: Level, { boxes, routes, width, height }: LevelLayout): LevelLayout {
  const [left, right] = [-SPACING.edgesep, width + SPACING.edgesep];
  const above = ({ y, rowMargin }: Slot) => y - rowMargin - SPACING.ranksep;
  const below = (box: Slot) => Math.min(box.y + box.height + box.rowMargin + SPACING.ranksep, height + GROUP_PADDING);

  for (const [from, to] of level.links) {
    if (routes.has(linkKey(from, to))) continue;
    const [start, end] = [boxes.get(from), boxes.get(to)];
    const x = start ? right : left;
    routes.set(linkKey(from, to), [...(start ? [{ x, y: below(start) }] : []), ...(end ? [{ x, y: above(end) }] : [])]);
  }
  for (const port of level.entries) boxes.set(port, portAt(left, 0));
  for (const port of level.exits) boxes.set(port, portAt(right, height));
  return crop({ boxes, routes }, 0, height);
}

const portAt = (x: number, y: number): Slot => ({ x, y, width: 0, height: 0, rowMargin: 0 });

function layOutWithPorts(level: Level, kept: Neighbours): LevelLayout {
  const ids = [...level.boxes.map(({ id }) => id), ...level.entries, ...level.exits];
  const numbers = new Map(ids.map((id, index) => [id, index]));
  const key: Keys = (id) => `n${numbers.get(id)}`;
  const graph = solve(level, key, kept);
  const centre = (id: string): Point => graph.node(key(id));

  const rowHeights = new Map<number, number>();
  for (const { id, height } of level.boxes) {
    const { y } = centre(id);
    rowHeights.set(y, Math.max(height, rowHeights.get(y) ?? 0));
  }

  // An edge runs straight through each row that it meets, and bends only in the gaps between rows.
  const routes = new Map<string, Point[]>();
  for (const [from, to] of level.links) {
    const direction = Math.sign(centre(to).y - centre(from).y);
    const bends: Point[] = graph.edge(key(from), key(to)).points.slice(1, -1);
    const route = bends.flatMap(({ x, y }) => {
      const reach = (direction * (rowHeights.get(y) ?? 0)) / 2;
      return reach === 0 ? [] : [y - reach, y + reach].map((y) => ({ x, y }));
    });
    routes.set(linkKey(from, to), route);
  }

  const boxes = new Map<string, Slot>();
  for (const { id, width, height } of level.boxes) {
    const { x, y } = centre(id);
    const rowMargin = ((rowHeights.get(y) ?? height) - height) / 2;
    boxes.set(id, { x: x - width / 2, y: y - height / 2, width, height, rowMargin });
  }
  const top = least([...boxes.values()].map(({ y }) => y));
  const bottom = most([...boxes.values()].map(({ y, height }) => y + height));
  for (const port of level.entries) boxes.set(port, portAt(centre(port).x, top));
  for (const port of level.exits) boxes.set(port, portAt(centre(port).x, bottom));
  return crop({ boxes, routes }, top, bottom);
}

const least = (values: number[]) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values: number[]) => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** Moves the origin to the top left corner of the content. */
function crop({ boxes, routes }: Omit<LevelLayout, keyof Size>, top: number, bottom: number): LevelLayout {
  const points: (Point & Partial<Size>)[] = [...boxes.values(), ...[...routes.values()].flat()];
  const left = least(points.map(({ x }) => x));
  const right = most(points.map(({ x, width = 0 }) => x + width));
  for (const point of points) {
    point.x -= left;
    point.y -= top;
  }
  return { boxes, routes, width: right - left, height: bottom - top };
}
