// Lays out a whole drawing one level at a time, where a level is the direct children of one group. The first pass works
// from the innermost groups outwards: it lays out each unfolded group, which then counts as one box of that size in its
// parent's level. The second pass works inwards and turns each level's positions into absolute ones. Edges are routed
// last.

import type { Box, Drawing, Placement, Size } from "./drawing";
import { type Level, type LevelLayout, layOutLevel, linkKey, type Neighbours, neighboursIn } from "./level";
import { foldedSize, GROUP_HEADER, GROUP_PADDING, headerWidth, nodeSize } from "./metrics";
import {
  ENTRY,
  EXIT,
  type Group,
  type PlacedLevel,
  required,
  routeEdges,
  type Segment,
  splitIntoSegments,
  spreadArrowheads,
} from "./route";
import { childrenByGroup, findVisibleEdges, type Item } from "./visible-edges";

const MAX_WIDTH_SIDE_BY_SIDE = 600;

function toLevel(boxes: Level["boxes"], segments: Segment[], stacked: string[]): Level {
  const links = new Map(segments.map(({ from, to }): [string, [string, string]] => [linkKey(from, to), [from, to]]));
  const ends = [...new Set([...links.values()].flat())];
  const ports = (kind: string) => ends.filter((id) => id.startsWith(kind));
  return { boxes, entries: ports(ENTRY), exits: ports(EXIT), links: [...links.values()], stacked };
}

/** Caches the levels of the last placement, so that an edit or a fold lays out only the groups that it changed. */
let levelCache = new Map<string, LevelLayout>();
let lastLayouts = new Map<Group, LevelLayout>();

/** Returns the left-to-right order to keep from a group's last layout. A group of mostly new boxes keeps none. */
function orderToKeep(group: Group, { boxes }: Level): Neighbours {
  const last = lastLayouts.get(group);
  return last && boxes.filter(({ id }) => last.boxes.has(id)).length > boxes.length / 2 ? neighboursIn(last) : [];
}

export function place(drawing: Drawing, unfolded: ReadonlySet<string>): Placement {
  const children = childrenByGroup(drawing);
  const splitEdges = findVisibleEdges(drawing, unfolded).map(splitIntoSegments);
  const segmentsByGroup = new Map([...children.keys()].map((group): [Group, Segment[]] => [group, []]));
  for (const segment of splitEdges.flatMap(({ segments }) => segments))
    segmentsByGroup.get(segment.group)?.push(segment);

  const used = new Map<string, LevelLayout>();
  const layouts = new Map<Group, LevelLayout>();

  function measureInside(group: Group): Size {
    const items = children.get(group) ?? [];
    const boxes = items.map((item) => ({ id: item.id, ...measure(item) }));
    if (boxes.length === 0) return { width: 0, height: 0 };
    // Gradient scopes stand side by side only if they are narrow, since wide ones would shrink the whole drawing.
    const scopes = items.filter(({ id, colour }) => colour !== null && unfolded.has(id)).map(({ id }) => id);
    const width = boxes.reduce((sum, box) => sum + (scopes.includes(box.id) ? box.width : 0), 0);
    const stacked = width > MAX_WIDTH_SIDE_BY_SIDE ? scopes : [];
    const level = toLevel(boxes, segmentsByGroup.get(group) ?? [], stacked);
    const key = JSON.stringify(level);
    const layout = levelCache.get(key) ?? layOutLevel(level, orderToKeep(group, level));
    used.set(key, layout);
    layouts.set(group, layout);
    return { width: layout.width, height: layout.height };
  }

  function measure(item: Item): Size {
    if ("look" in item) return nodeSize(item);
    if (!unfolded.has(item.id)) return foldedSize(item);
    const inside = measureInside(item.id);
    return {
      width: Math.max(inside.width + 2 * GROUP_PADDING, headerWidth(item)),
      height: inside.height + GROUP_HEADER + 2 * GROUP_PADDING,
    };
  }

  const placement: Placement = { ...measureInside(null), nodes: [], groups: [], edges: [] };
  levelCache = used;
  lastLayouts = layouts;
  const placedLevels = new Map<Group, PlacedLevel>();

  function position(group: Group, border: Box, topPadding: number): void {
    const layout = layouts.get(group);
    if (!layout) return;
    const origin = { x: border.x + (border.width - layout.width) / 2, y: border.y + topPadding };
    placedLevels.set(group, { layout, origin, border });
    for (const item of children.get(group) ?? []) {
      const { x, y, width, height } = required(layout.boxes, item.id);
      const box = { x: origin.x + x, y: origin.y + y, width, height };
      if ("look" in item) {
        placement.nodes.push({ ...item, ...box });
      } else {
        placement.groups.push({ ...item, ...box, unfolded: unfolded.has(item.id) });
        position(item.id, box, GROUP_HEADER + GROUP_PADDING);
      }
    }
  }

  position(null, { x: 0, y: 0, width: placement.width, height: placement.height }, 0);
  placement.edges = routeEdges(splitEdges, placedLevels);
  spreadArrowheads(placement);
  return placement;
}
