// Defines the sizes that the layout and the view share. Text is monospaced, so its width needs no measuring.

import type { DrawingGroup, DrawingNode, Size } from "./drawing";

export const LABEL_CHARACTER = 7.9;
export const CAPTION_CHARACTER = 7.3;
export const TEXT_INSET = 10;
export const SMALL_LINE = 14;
export const CHEVRON_WIDTH = 28;
export const GROUP_HEADER = 34;
export const GROUP_PADDING = 18;

const CHIP_HEIGHT = 20;
const LABEL_HEIGHT = 28;
const MIN_WIDTH = 52;
const MAX_LABEL_CHARACTERS = 36;
const MAX_PREFIX_CHARACTERS = 30;

const keepEnd = (text: string, most: number) => (text.length > most ? `…${text.slice(1 - most)}` : text);

export const shownLabel = ({ label }: { label: string }): string => keepEnd(label, MAX_LABEL_CHARACTERS);
export const shownPrefix = ({ prefix }: DrawingNode): string => keepEnd(prefix, MAX_PREFIX_CHARACTERS);
export const formatNodeCount = (count: number): string =>
  `${count.toLocaleString("en")} ${count === 1 ? "node" : "nodes"}`;

export function nodeSize(node: DrawingNode): Size {
  const { length } = shownLabel(node);
  if (node.look === "chip")
    return { width: Math.ceil(length * CAPTION_CHARACTER) + 2 * TEXT_INSET, height: CHIP_HEIGHT };
  const smallLines = [shownPrefix(node), node.caption].filter(Boolean);
  const text = Math.max(length * LABEL_CHARACTER, ...smallLines.map((line) => line.length * CAPTION_CHARACTER));
  return {
    width: Math.max(Math.ceil(text) + 2 * TEXT_INSET, MIN_WIDTH),
    height: LABEL_HEIGHT + smallLines.length * SMALL_LINE,
  };
}

/** A folded group has its caption below its label. */
export function foldedSize(group: DrawingGroup): Size {
  const text = Math.max(shownLabel(group).length * LABEL_CHARACTER, group.caption.length * CAPTION_CHARACTER);
  return { width: CHEVRON_WIDTH + Math.ceil(text) + TEXT_INSET, height: GROUP_HEADER + SMALL_LINE + 2 };
}

/** An unfolded group has its caption beside its label. */
export function headerWidth(group: DrawingGroup): number {
  const text = shownLabel(group).length * LABEL_CHARACTER + group.caption.length * CAPTION_CHARACTER;
  return CHEVRON_WIDTH + Math.ceil(text) + 2 * TEXT_INSET;
}
