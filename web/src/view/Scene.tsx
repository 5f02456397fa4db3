// Draws a placement. Like the layout, it knows nothing of ops.

import type { PlacedEdge, PlacedGroup, PlacedNode, Placement } from "../layout/drawing";
import {
  CHEVRON_WIDTH,
  GROUP_HEADER,
  LABEL_CHARACTER,
  SMALL_LINE,
  shownLabel,
  shownPrefix,
  TEXT_INSET,
} from "../layout/metrics";
import { colourClass } from "../ui/colours";
import { BackEdge, Edge, type EdgeDecoration } from "./Edge";
import { backLabels, edgeLabels, LABEL_OFFSET, overlap } from "./edge-labels";
import { LabelBackground, TitleBackground } from "./TextBackgrounds";

/** Describes what is drawn on a node or a folded group without changing the layout. */
export interface Decoration {
  /** Marks are CSS classes, such as "selected". */
  marks: string[];
  /** A badge is short text below a node. It replaces the label of the node's edge. */
  badge?: string | undefined;
  /** These colours form a bar along the bottom of a folded group. */
  colourBar?: string[] | undefined;
}

interface Props {
  placement: Placement;
  decorate: (id: string) => Decoration;
  decorateEdge?: ((edge: PlacedEdge) => EdgeDecoration | undefined) | undefined;
  /** The Tab key stops only at the box with this id. */
  tabStop: string | undefined;
  onNode: (id: string) => void;
  onGroup: (id: string) => void;
  onFocus: (id: string, byKeyboard: boolean) => void;
  onPointAtGroup: (id: string | null) => void;
}

export function Scene(scene: Props) {
  const { nodes, groups, edges } = scene.placement;
  const decorations = new Map([...nodes, ...groups].map(({ id }) => [id, scene.decorate(id)]));
  const marksOf = (id: string) => decorations.get(id)?.marks ?? [];

  function edgeMark({ from, to }: PlacedEdge): string {
    const ends = [marksOf(from), marksOf(to)];
    if (ends.every((marks) => marks.includes("path"))) return "path";
    return ends.some((marks) => marks.includes("selected")) ? "lit" : "";
  }

  const edgeDecorations = new Map(edges.map((edge) => [edge, scene.decorateEdge?.(edge)]));
  const backs = edges.flatMap((edge) => {
    const back = edgeDecorations.get(edge)?.back;
    return back ? [{ edge, back }] : [];
  });

  const gradientLabels = backLabels(backs);

  // Marked edges go on top, where they stand out of a shared lane.
  const stacked = [...edges.filter((edge) => !edgeMark(edge)), ...edges.filter(edgeMark)];
  const groupsById = new Map(groups.map((group) => [group.id, group]));
  const badgeOf = (id: string) => (groupsById.get(id)?.unfolded ? undefined : decorations.get(id)?.badge);
  const groupBox = ({ id, x, y, width, height, colour, foldedColour, unfolded, informal }: PlacedGroup) => (
    <rect
      key={id}
      class={[
        "group-box",
        colourClass(unfolded ? colour : foldedColour),
        informal ? "informal" : "",
        ...(unfolded ? [] : ["folded", ...marksOf(id)]),
      ].join(" ")}
      data-box={id}
      {...{ x, y, width, height }}
      rx={10}
    />
  );
  return (
    <>
      {groups.filter(({ unfolded }) => unfolded).map(groupBox)}
      {groups.map((group) => group.stacked && !group.unfolded && <Stack key={group.id} group={group} />)}
      {backs.map(({ edge, back }) => (
        <BackEdge key={`${edge.from} ${edge.to}`} edge={edge} back={back} />
      ))}
      {stacked.map((edge) => (
        <Edge
          key={`${edge.from} ${edge.to}`}
          edge={edge}
          mark={edgeMark(edge)}
          decoration={edgeDecorations.get(edge)}
        />
      ))}
      {/* An edge that runs back up passes behind a folded box, as it does behind a node. */}
      {groups.filter(({ unfolded }) => !unfolded).map(groupBox)}
      {groups.map((group) => group.unfolded && <TitleBackground key={group.id} group={group} />)}
      {edgeLabels(scene.placement, badgeOf)
        .filter((label) => !gradientLabels.some((other) => overlap(label, other)))
        .map(({ text, at, parent, under = "" }) => (
          <g key={`${at.x} ${at.y}`}>
            <LabelBackground at={at} text={text} group={groupsById.get(parent ?? "")} />
            {!badgeOf(under) && (
              <text class="edge-label" {...at}>
                {text}
              </text>
            )}
          </g>
        ))}
      {groups.map(
        (group) =>
          !group.unfolded && <ColourBar key={group.id} group={group} colours={decorations.get(group.id)?.colourBar} />,
      )}
      {groups.map((group) => (
        <GroupHeader key={group.id} group={group} badge={badgeOf(group.id)} scene={scene} />
      ))}
      {nodes.map((node) => (
        <Node key={node.id} node={node} decoration={decorations.get(node.id)} scene={scene} />
      ))}
      {gradientLabels.map(({ text, at, state }) => (
        <text key={`${at.x} ${at.y}`} class={`back-label ${state}`} {...at}>
          {text}
        </text>
      ))}
    </>
  );
}

function Stack({ group: { x, y, width, height, foldedColour } }: { group: PlacedGroup }) {
  return (
    <rect
      class={`group-box folded ${colourClass(foldedColour)}`}
      x={x + 5}
      y={y + 4}
      width={width}
      height={height}
      rx={10}
    />
  );
}

function ColourBar({
  group: { x, y, width, height },
  colours = [],
}: {
  group: PlacedGroup;
  colours: string[] | undefined;
}) {
  const step = (width - 2 * TEXT_INSET) / colours.length;
  return (
    <>
      {colours.map((fill, index) => (
        <rect
          key={index}
          class="strip"
          x={x + TEXT_INSET + index * step}
          y={y + height - 7}
          width={step + 0.3}
          height={6}
          style={{ fill }}
        />
      ))}
    </>
  );
}

function pressable(id: string, press: (id: string) => void, { tabStop, onFocus }: Props, expanded?: boolean) {
  return {
    role: "button" as const,
    tabindex: id === tabStop ? 0 : -1,
    "aria-expanded": expanded,
    onFocus: ({ currentTarget }: { currentTarget: Element }) => onFocus(id, currentTarget.matches(":focus-visible")),
    onClick(event: MouseEvent) {
      event.stopPropagation();
      // A double click counts as one, or it would unfold a box and fold it again.
      if (event.detail < 2) press(id);
    },
    onKeyDown(event: KeyboardEvent) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      press(id);
    },
  };
}

const RADII = { plain: 6, faint: 6, round: 15, chip: 10 };

function Node({ node, decoration, scene }: { node: PlacedNode; decoration?: Decoration; scene: Props }) {
  const { id, x, y, width, height, look, colour, prefix, caption, description } = node;
  const { badge, marks = [] } = decoration ?? {};
  const middle = width / 2;
  const baseline = look === "chip" ? 14 : 18.5 + (prefix ? SMALL_LINE : 0);
  return (
    <g
      class={`node ${look} ${colourClass(colour)} ${marks.join(" ")}`}
      transform={`translate(${x} ${y})`}
      data-node={id}
      aria-description={description}
      {...pressable(id, scene.onNode, scene)}
    >
      {/* A title on the whole node would replace the visible text as its accessible name. */}
      <rect width={width} height={height} rx={RADII[look]}>
        <title>{description}</title>
      </rect>
      <text class="label">
        {prefix && (
          <tspan class="prefix" x={middle} y={baseline - SMALL_LINE - 2}>
            {shownPrefix(node)}
          </tspan>
        )}
        <tspan x={middle} y={baseline}>
          {shownLabel(node)}
        </tspan>
      </text>{" "}
      {caption && (
        <text class="caption" x={middle} y={baseline + SMALL_LINE + 1}>
          {caption}
        </text>
      )}{" "}
      {badge && (
        <text class="badge" x={middle + LABEL_OFFSET.x} y={height + LABEL_OFFSET.y}>
          {badge}
        </text>
      )}
    </g>
  );
}

function GroupHeader({ group, badge, scene }: { group: PlacedGroup; badge: string | undefined; scene: Props }) {
  const { id, x, y, width, height, colour, foldedColour, unfolded, informal } = group;
  const label = shownLabel(group);
  const count = unfolded
    ? { x: CHEVRON_WIDTH + label.length * LABEL_CHARACTER + TEXT_INSET, y: 22 }
    : { x: CHEVRON_WIDTH, y: 23 + SMALL_LINE };
  const [point, leave] = [() => scene.onPointAtGroup(id), () => scene.onPointAtGroup(null)];
  return (
    <g
      class={`group ${colourClass(unfolded ? colour : foldedColour)} ${informal ? "informal" : ""}`}
      transform={`translate(${x} ${y})`}
      data-group={id}
      aria-description={id}
      {...pressable(id, scene.onGroup, scene, unfolded)}
      {...{ onPointerEnter: point, onFocusIn: point, onPointerLeave: leave, onFocusOut: leave }}
    >
      <rect width={width} height={unfolded ? GROUP_HEADER : height} rx={10} />
      <path d={unfolded ? "M12 16l4 4 4-4" : "M14 14l4 4-4 4"} />
      <text class="label" x={CHEVRON_WIDTH} y={22}>
        {label}
      </text>{" "}
      <text class="caption" {...count}>
        {group.caption}
      </text>{" "}
      {badge && (
        <text class="badge" x={width / 2 + LABEL_OFFSET.x} y={height + LABEL_OFFSET.y}>
          {badge}
        </text>
      )}
    </g>
  );
}
