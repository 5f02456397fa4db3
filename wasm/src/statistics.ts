import type { StatisticsTable } from "./native.ts";

/** Summarises a tensor's elements. Every field but `count` and the shares covers only the finite elements. */
export interface Statistics {
  count: number;
  /** This is the Euclidean norm. */
  norm: number;
  mean: number;
  deviation: number;
  min: number;
  max: number;
  zeroShare: number;
  nonFiniteShare: number;
  /** This is the fraction of the elements that are NaN. `nonFiniteShare` includes them. */
  nanShare: number;
  /** Gives the fraction of the elements in each of 16 equal bins. For a large tensor, 512 elements are sampled. */
  histogram: number[];
}

/** @internal */
export function statisticsFromRow({ rows, bins }: StatisticsTable, start: number): Statistics {
  const [count, norm, mean, deviation, min, max, zeroShare, nonFiniteShare, nanShare, ...histogram] = rows.subarray(
    start,
    start + 9 + bins,
  );
  return { count, norm, mean, deviation, min, max, zeroShare, nonFiniteShare, nanShare, histogram };
}
