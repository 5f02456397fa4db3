// Draws backgrounds behind text, so that no edge strikes through a word.

import type { PlacedGroup, Point } from "../layout/drawing";
import { CAPTION_CHARACTER, headerWidth, TEXT_INSET } from "../layout/metrics";
import { colourClass } from "../ui/colours";

const tintOf = (group: PlacedGroup | undefined) => (group ? `tinted ${colourClass(group.colour)}` : "");

export function TitleBackground({ group }: { group: PlacedGroup }) {
  const width = headerWidth(group) - TEXT_INSET - 6;
  return <rect class={`plate ${tintOf(group)}`} x={group.x + 8} y={group.y + 9} width={width} height={18} />;
}

/** `at` is the start of the text's baseline. */
export function LabelBackground({ at, text, group }: { at: Point; text: string; group: PlacedGroup | undefined }) {
  const width = text.length * CAPTION_CHARACTER + 2;
  return <rect class={`plate ${tintOf(group)}`} x={at.x - 1} y={at.y - 10} width={width} height={13} rx={3} />;
}
