import type { TensorSummary } from "gradscope";
import type { Preview } from "../running";
import { summaryOf } from "../summary";

export function preview({ dtype, shape, tensor, statistics }: TensorSummary): Preview {
  return { dtype, shape, data: tensor?.data ?? [], summary: summaryOf(statistics), statistics } as Preview;
}

/** Returns a scalar's value or a tensor's largest magnitude, or null if the value has neither. */
export function toPlot(value: TensorSummary | null | undefined): number | null {
  const statistics = value?.statistics;
  if (!statistics?.count) return null;
  if (value?.shape.length === 0) return Number(value.tensor?.data[0]);
  if (statistics.nanShare > 0) return Number.NaN;
  return statistics.nonFiniteShare > 0 ? Number.POSITIVE_INFINITY : Math.max(-statistics.min, statistics.max);
}
