// Defines the data that the layout and the view share: boxes, nested groups and edges. It has no ops or gradients.

export interface Drawing {
  nodes: DrawingNode[];
  groups: DrawingGroup[];
  edges: DrawingEdge[];
}

interface Item {
  /** The id is unique among nodes and groups together. */
  id: string;
  /** The parent is the id of the group that holds the item. */
  parent: string | null;
  label: string;
  /** The colour is an index into the palette, or null for neutral. */
  colour: number | null;
}

export interface DrawingNode extends Item {
  /** The prefix is the start of the node's name, drawn in small text above the label. */
  prefix: string;
  /** The caption is drawn in small text below the label. */
  caption: string;
  /** The description is the tooltip. Screen readers add it to the visible text. */
  description: string;
  look: "plain" | "round" | "faint" | "chip";
}

export interface DrawingGroup extends Item {
  /** The caption says in a few words what the group holds. */
  caption: string;
  /** A stacked group holds many similar boxes, and is drawn as a stack while it is folded. */
  stacked: boolean;
  /** An informal group exists only to tidy the drawing, and is drawn more lightly. */
  informal: boolean;
  /** The group has this colour while folded. It may be the colour of only some of its nodes. */
  foldedColour: number | null;
}

export interface DrawingEdge {
  from: string;
  to: string;
  /** This names the tensor that the edge carries. Merged edges keep their label only if they carry the same tensor. */
  tensor: string;
  /** The view looks up the edge's gradient by these keys. A merged edge has the keys of all its edges. */
  keys: string[];
  label: string;
  dashed: boolean;
  colour: number | null;
}

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** A box is positioned by its top left corner. */
export type Box = Point & Size;

export type PlacedNode = DrawingNode & Box;
export type PlacedGroup = DrawingGroup & Box & { unfolded: boolean };

/** A placed edge ends at visible boxes: a node, or the folded group that hides the node. */
export type PlacedEdge = DrawingEdge & { points: Point[] };

/** A placement holds everything visible, in one coordinate system. A group comes before the groups inside it. */
export interface Placement extends Size {
  nodes: PlacedNode[];
  groups: PlacedGroup[];
  edges: PlacedEdge[];
}

export interface LayoutApi {
  place(request: { drawing: Drawing; unfolded: ReadonlySet<string> }): Placement;
}
