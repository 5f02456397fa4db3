// Draws a placement. Like the layout, it knows nothing of ops.

import type { PlacedEdge, PlacedGroup, PlacedNode, Placement, Point } from "../layout/drawing";
import {
  CAPTION_CHARACTER,
  GROUP_HEADER,
  groupCaption,
  LABEL_CHARACTER,
  shownLabel,
  shownPrefix,
  TEXT_INSET,
} from "../layout/metrics";
import { colourClass } from "../ui/palette";

/** What is shown on a node or a folded group, without moving it. */
export interface Decoration {
  /** CSS classes, such as "selected". */
  marks: string[];
  /** Short text beside a node's caption. */
  badge?: string;
}

interface Props {
  placement: Placement;
  decorate: (id: string) => Decoration;
  onNode: (id: string) => void;
  onGroup: (id: string) => void;
}

const ARROW = { length: 7, halfWidth: 3.5 };

export function Scene({ placement: { nodes, groups, edges }, decorate, onNode, onGroup }: Props) {
  const isSelected = (id: string) => decorate(id).marks.includes("selected");
  return (
    <>
      {groups.map(({ id, x, y, width, height, colour, unfolded }) => (
        <rect
          key={id}
          class={`group-box ${colourClass(colour)} ${unfolded ? "" : ["folded", ...decorate(id).marks].join(" ")}`}
          {...{ x, y, width, height }}
          rx={10}
        />
      ))}
      {edges.map((edge) => (
        <Edge key={`${edge.from} ${edge.to}`} edge={edge} lit={isSelected(edge.from) || isSelected(edge.to)} />
      ))}
      {[...new Map(edges.filter(({ label }) => label).map((edge) => [edge.from, edge])).values()].map((edge) => (
        <EdgeLabel key={edge.from} edge={edge} />
      ))}
      {groups.map((group) => (
        <GroupHeader key={group.id} group={group} onPress={onGroup} />
      ))}
      {nodes.map((node) => (
        <Node key={node.id} node={node} decoration={decorate(node.id)} onPress={onNode} />
      ))}
    </>
  );
}

function pressable(press: () => void, expanded?: boolean) {
  return {
    role: "button" as const,
    tabindex: 0,
    "aria-expanded": expanded,
    onClick(event: Event) {
      event.stopPropagation();
      press();
    },
    onKeyDown(event: KeyboardEvent) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      press();
    },
  };
}

function Node(props: { node: PlacedNode; decoration: Decoration; onPress: (id: string) => void }) {
  const { node, decoration, onPress } = props;
  const { id, x, y, width, height, look, colour, caption } = node;
  const room = Math.floor((width - 2 * TEXT_INSET) / CAPTION_CHARACTER) - caption.length - 1;
  const { badge = "", marks } = decoration;
  return (
    <g
      class={`node ${look} ${colourClass(colour)} ${marks.join(" ")}`}
      transform={`translate(${x} ${y})`}
      data-node={id}
      aria-label={`${id}, ${caption}`}
      {...pressable(() => onPress(id))}
    >
      <title>{id}</title>
      <rect width={width} height={height} rx={look === "round" ? 16 : 6} />
      <text class="label" x={TEXT_INSET} y={18}>
        <tspan class="prefix">{shownPrefix(node)}</tspan>
        {shownLabel(node)}
      </text>
      <text class="caption" x={TEXT_INSET} y={33}>
        {caption}
      </text>
      <text class="badge" x={width - TEXT_INSET} y={33}>
        {badge.length > room ? "…" : badge}
      </text>
    </g>
  );
}

function GroupHeader({ group, onPress }: { group: PlacedGroup; onPress: (id: string) => void }) {
  const { id, x, y, width, height, colour, unfolded } = group;
  const label = shownLabel(group);
  return (
    <g
      class={`group ${colourClass(colour)}`}
      transform={`translate(${x} ${y})`}
      data-group={id}
      aria-label={`${id}, ${groupCaption(group)}`}
      {...pressable(() => onPress(id), unfolded)}
    >
      <rect width={width} height={unfolded ? GROUP_HEADER : height} rx={10} />
      <path d={unfolded ? "M12 16l4 4 4-4" : "M14 14l4 4-4 4"} />
      <text class="label" x={28} y={22}>
        {label}
      </text>
      <text class="caption" x={38 + label.length * LABEL_CHARACTER} y={22}>
        {groupCaption(group)}
      </text>
    </g>
  );
}

/** Leaves and reaches each point vertically. */
function curveThrough(points: Point[]): string {
  const segments = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x} ${y}`;
    const middle = (last.y + y) / 2;
    return `C${last.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return segments.join("");
}

function Edge({ edge: { points, colour, dashed }, lit }: { edge: PlacedEdge; lit: boolean }) {
  const tip = points.at(-1);
  if (!tip) return null;
  const base = tip.y - ARROW.length;
  const shaft = points.map(({ x, y }, index) => ({ x, y: index < points.length - 2 ? y : Math.min(y, base) }));
  return (
    <g class={`edge ${colourClass(colour)} ${dashed ? "dashed" : ""} ${lit ? "lit" : ""}`}>
      <path class="shaft" d={curveThrough(shaft)} />
      <path class="head" d={`M${tip.x} ${tip.y}L${tip.x - ARROW.halfWidth} ${base}h${2 * ARROW.halfWidth}z`} />
    </g>
  );
}

function EdgeLabel({ edge: { points, label } }: { edge: PlacedEdge }) {
  const [start] = points;
  if (!start) return null;
  return (
    <text class="edge-label" x={start.x + 7} y={start.y + 13}>
      {label}
    </text>
  );
}
