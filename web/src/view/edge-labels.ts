// Positions the labels of edges.

import type { PlacedEdge, Placement, Point } from "../layout/drawing";
import { CAPTION_CHARACTER, SMALL_LINE } from "../layout/metrics";
import { BACK_OFFSET, type EdgeDecoration } from "./Edge";

export const LABEL_OFFSET = { x: 7, y: 13 };
const ABOVE_ARROW = 6;

interface EdgeLabel {
  text: string;
  /** This point is the start of the text's baseline. */
  at: Point;
  /** The label lies on this group. */
  parent: string | null;
  /** If the label is under a box, this is the box's id. */
  under?: string;
}

const right = ({ at, text }: EdgeLabel) => at.x + text.length * CAPTION_CHARACTER + LABEL_OFFSET.x;
export const overlap = (a: EdgeLabel, b: EdgeLabel) =>
  Math.abs(a.at.y - b.at.y) < SMALL_LINE && a.at.x < right(b) && b.at.x < right(a);

/**
 * Places each label under its edge's source. If a folded group has several different outputs, their labels go by the
 * arrowheads.
 */
export function edgeLabels(
  { nodes, groups, edges }: Placement,
  badgeOf: (id: string) => string | undefined,
): EdgeLabel[] {
  const boxes = new Map([...nodes, ...groups].map((box) => [box.id, box]));
  const solid = edges.filter(({ dashed }) => !dashed);
  const shapes = new Map(solid.filter(({ label }) => label).map(({ from, label }) => [from, label]));
  const mixed = solid.filter(({ from, label }) => label !== (shapes.get(from) ?? "")).map(({ from }) => from);
  const folded = new Set(groups.map(({ id }) => id));
  const several = new Set(mixed.filter((id) => folded.has(id)));

  const labels = [...boxes.values()].flatMap(({ id, x, y, width, height, parent }): EdgeLabel[] => {
    const text = badgeOf(id) ?? (several.has(id) ? undefined : shapes.get(id));
    const at = { x: x + width / 2 + LABEL_OFFSET.x, y: y + height + LABEL_OFFSET.y };
    return text ? [{ text, at, parent, under: id }] : [];
  });
  for (const { from, to, label: text, points } of solid) {
    const tip = points.at(-1);
    if (!text || !tip || !several.has(from)) continue;
    const at = { x: tip.x + LABEL_OFFSET.x, y: tip.y - ABOVE_ARROW };
    const label = { text, at, parent: boxes.get(to)?.parent ?? null };
    if (!labels.some((other) => overlap(label, other))) labels.push(label);
  }
  return labels;
}

/**
 * Places gradient labels left of their edges: the total under the source, and an edge's own contribution by its target.
 */
export function backLabels(backs: { edge: PlacedEdge; back: NonNullable<EdgeDecoration["back"]> }[]) {
  const labels: (EdgeLabel & { state: string })[] = [];
  function write(text: string | undefined, point: Point | undefined, down: number, state: string) {
    if (!text || !point) return;
    const at = { x: point.x - BACK_OFFSET - 10 - text.length * CAPTION_CHARACTER, y: point.y + down };
    const label = { text, at, parent: null, state };
    if (!labels.some((other) => overlap(label, other))) labels.push(label);
  }
  for (const { edge, back } of backs) write(back.total, edge.points[0], LABEL_OFFSET.y, back.state);
  for (const { edge, back } of backs) write(back.share, edge.points.at(-1), -4, `${back.state} share`);
  return labels;
}
