// Paints one sample of an image-shaped tensor.

import type { Tensor } from "gradscope";
import type { Summary } from "../sandbox/running";
import { heat } from "../values/heat";
import type { ImageShape } from "./shape";

export const MAX_MAPS = 64;

function reader({ data }: Tensor, { channelsFirst, channels, height, width }: ImageShape<number>, sample: number) {
  const [area, start] = [height * width, sample * height * width * channels];
  return (pixel: number, channel: number) =>
    Number(data[start + (channelsFirst ? channel * area + pixel : pixel * channels + channel)]);
}

/**
 * Paints one channel as grey or three as colour, scaled so that the least element is black and the greatest is white.
 */
export function paintPicture(tensor: Tensor, shape: ImageShape<number>, sample: number, { range }: Summary): ImageData {
  const at = reader(tensor, shape, sample);
  const { min = 0, max = 0 } = range ?? {};
  const image = new ImageData(shape.width, shape.height);
  for (let pixel = 0; pixel < shape.width * shape.height; pixel++) {
    const levels = [0, 1, 2].map((colour) => at(pixel, colour % shape.channels));
    const colour = levels.every(Number.isFinite)
      ? [...levels.map((level) => (255 * (level - min)) / (max - min || 1)), 255]
      : heat(Number.NaN, { range });
    image.data.set(colour, 4 * pixel);
  }
  return image;
}

/** Paints a heat map for each channel from `first` on, all on one scale. */
export function paintMaps(
  tensor: Tensor,
  shape: ImageShape<number>,
  sample: number,
  first: number,
  summary: Summary,
): ImageData[] {
  const at = reader(tensor, shape, sample);
  return Array.from({ length: Math.min(MAX_MAPS, shape.channels - first) }, (_, index) => {
    const image = new ImageData(shape.width, shape.height);
    for (let pixel = 0; pixel < shape.width * shape.height; pixel++)
      image.data.set(heat(at(pixel, first + index), summary), 4 * pixel);
    return image;
  });
}

/**
 * Paints one sample of a `[batch, height, width]` map, from clear at 0 through red to yellow at the maximum. Returns
 * null if the sample is all 0.
 */
export function paintSaliency({ shape: [, height = 1, width = 1], data }: Tensor, sample: number): ImageData | null {
  const values = Array.from({ length: height * width }, (_, pixel) => Number(data[sample * height * width + pixel]));
  const top = values.reduce((a, b) => (Number.isFinite(b) ? Math.max(a, b) : a), 0);
  if (values.every((value) => value === 0)) return null;
  const image = new ImageData(width, height);
  for (const [pixel, value] of values.entries()) {
    const share = value / top;
    image.data.set(
      Number.isFinite(value) ? [255, 230 * share ** 2, 0, 235 * share] : heat(value, { range: null }),
      4 * pixel,
    );
  }
  return image;
}
