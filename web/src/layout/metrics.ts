// Sizes that the layout and the view agree on. Text is monospaced, so its width needs no measuring.

import type { DrawingGroup, DrawingNode, Size } from "./drawing";

export const LABEL_CHARACTER = 7.9;
export const CAPTION_CHARACTER = 6.7;
export const TEXT_INSET = 12;
export const GROUP_HEADER = 34;
export const GROUP_PADDING = 16;

/** Room beside a caption for a value, kept from the start so that a run moves nothing. */
const BADGE_ROOM = 52;
const MOST_LABEL_CHARACTERS = 30;
const MOST_PREFIX_CHARACTERS = 16;

const keepEnd = (text: string, most: number) => (text.length > most ? `…${text.slice(1 - most)}` : text);

export const shownLabel = ({ label }: { label: string }): string => keepEnd(label, MOST_LABEL_CHARACTERS);
export const shownPrefix = ({ prefix }: DrawingNode): string => keepEnd(prefix, MOST_PREFIX_CHARACTERS);
export const groupCaption = ({ size }: DrawingGroup): string => `${size} ${size === 1 ? "node" : "nodes"}`;

export function nodeSize(node: DrawingNode): Size {
  const label = (shownPrefix(node).length + shownLabel(node).length) * LABEL_CHARACTER;
  const caption = node.caption.length * CAPTION_CHARACTER + BADGE_ROOM;
  return { width: Math.ceil(Math.max(label, caption)) + 2 * TEXT_INSET, height: 42 };
}

/** Also the least width of the group when unfolded. */
export function foldedSize(group: DrawingGroup): Size {
  const text = shownLabel(group).length * LABEL_CHARACTER + groupCaption(group).length * CAPTION_CHARACTER;
  return { width: Math.ceil(text) + 54, height: GROUP_HEADER + 2 };
}
