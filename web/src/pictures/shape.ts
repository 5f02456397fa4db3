// Interprets a tensor's shape as the shape of a batch of images.

import type { Shape } from "gradscope";
import { graph } from "../state/graph";

export interface ImageShape<Size> {
  channelsFirst: boolean;
  batch: Size;
  height: Size;
  width: Size;
  channels: Size;
}

const isColours = (size: number | null | undefined) => size === 1 || size === 3;

/**
 * Assumes the channel order of the model's format, unless the sizes show that only the other axis could hold colours.
 */
export function imageShape<Size extends number | null>(
  shape: readonly Size[],
  first?: boolean,
): ImageShape<Size> | null {
  if (shape.length !== 4) return null;
  const [batch, a, b, c] = shape as [Size, Size, Size, Size];
  const channelsFirst =
    first ??
    (graph.value.prefersChannelsFirst ? !(c === 3 && !isColours(a) && b !== 3) : a === 3 && b !== 3 && !isColours(c));
  return channelsFirst
    ? { channelsFirst, batch, channels: a, height: b, width: c }
    : { channelsFirst, batch, height: a, width: b, channels: c };
}

/** A tensor with a shorter side than this, such as a convolution's weights, is shown as numbers and not as pictures. */
const MIN_SIDE = 4;

export function looksLikeImages(shape: Shape): boolean {
  const { height, width } = imageShape(shape ?? []) ?? {};
  return Math.min(height ?? 0, width ?? 0) >= MIN_SIDE;
}
