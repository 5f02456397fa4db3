// The heat scale is blue below zero and orange above. It is transparent at zero, so that it suits either theme.

import type { Summary } from "../sandbox/running";

type Rgba = [red: number, green: number, blue: number, alpha: number];

const NON_FINITE: Rgba = [214, 24, 110, 255];

export function heat(value: number, { range }: Pick<Summary, "range">): Rgba {
  if (!Number.isFinite(value)) return NON_FINITE;
  const reach = range ? Math.max(-range.min, range.max) : 0;
  const alpha = reach > 0 ? (255 * Math.abs(value)) / reach : 0;
  return value < 0 ? [38, 132, 214, alpha] : [235, 140, 30, alpha];
}

export const cssColour = ([red, green, blue, alpha]: Rgba, strength = 1): string =>
  `rgb(${red} ${green} ${blue} / ${(strength * alpha) / 255})`;
