// Turns sizes that span many powers of ten into positions from 0 to 1, and those into colours.

import type { Statistics } from "gradscope";
import { formatElement } from "../ui/format";

/** A scale spans at least this many powers of ten, so that a healthy model's small differences look small. */
const MIN_POWERS = 6;

export interface LogScale {
  /** `low` and `high` are the powers of ten at the ends of the scale. */
  low: number;
  high: number;
  position(size: number): number;
}

export function logScale(sizes: Iterable<number | null | undefined>): LogScale {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const size of sizes) {
    if (!size || !Number.isFinite(size)) continue;
    low = Math.min(low, Math.floor(Math.log10(size)));
    high = Math.max(high, Math.ceil(Math.log10(size)));
  }
  if (low > high) low = high = 0;
  low = Math.min(low, high - MIN_POWERS);
  return { low, high, position: (size) => Math.max(0, Math.min((Math.log10(size) - low) / (high - low), 1)) };
}

/** Returns the norm, or NaN if any element is not finite. */
export const normOf = ({ norm, nonFiniteShare }: Statistics): number => (nonFiniteShare > 0 ? Number.NaN : norm);

export function colourOf(size: number, scale: LogScale): string {
  if (Number.isNaN(size)) return "var(--non-finite)";
  if (size === 0) return "var(--outline)";
  return `color-mix(in oklab, var(--small-gradient), var(--large-gradient) ${Math.round(100 * scale.position(size))}%)`;
}

function formatNorm(statistics: Statistics): string {
  if (statistics.nonFiniteShare > 0) return statistics.nanShare > 0 ? "NaN" : "∞";
  return formatElement(statistics.norm, "float64", 2);
}

/** Formats a scalar gradient as its value, and any other gradient as its norm between bars. */
export function formatGradient(statistics: Statistics): string {
  if (statistics.nonFiniteShare > 0 || statistics.norm === 0) return formatNorm(statistics);
  return statistics.count === 1 ? formatElement(statistics.mean, "float64", 4) : `‖${formatNorm(statistics)}‖`;
}
