import type { PictureOptions } from "./protocol";

/** Lists the allowed values of each `picture` option other than `size`. */
export const PICTURE_CHOICES = {
  fit: ["crop", "stretch"],
  scale: ["0..1", "0..255", "-1..1", "imagenet"],
  layout: ["NCHW", "NHWC"],
  channels: ["RGB", "BGR", "grey"],
} satisfies { [Name in keyof PictureOptions]?: PictureOptions[Name][] };

export const LARGEST_PICTURE_SIDE = 4096;

const isSide = (side: unknown) => Number.isInteger(side) && Number(side) >= 1 && Number(side) <= LARGEST_PICTURE_SIDE;

export function checkPictureOptions(options: Partial<PictureOptions>): Partial<PictureOptions> {
  for (const [name, value] of Object.entries(options)) {
    if (name === "size") {
      if (Array.isArray(value) && value.length === 2 && value.every(isSide)) continue;
      throw new Error(`A picture's size is [height, width], each from 1 to ${LARGEST_PICTURE_SIDE}.`);
    }
    const choices: unknown[] | undefined = Object.entries(PICTURE_CHOICES).find(([key]) => key === name)?.[1];
    if (!choices)
      throw new Error(`picture() has no option "${name}". It has size, ${Object.keys(PICTURE_CHOICES).join(", ")}.`);
    if (!choices.includes(value)) throw new Error(`A picture's ${name} is one of ${choices.join(", ")}.`);
  }
  return structuredClone(options);
}
