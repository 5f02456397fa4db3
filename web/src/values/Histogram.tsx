import type { Statistics } from "gradscope";
import { formatElement } from "../ui/format";

const number = (value: number) => formatElement(value, "float64", 3);

export function describeStatistics({ min, max, mean, deviation, zeroShare, nonFiniteShare }: Statistics): string {
  const shares = [
    [zeroShare, "zero"],
    [nonFiniteShare, "not finite"],
  ] as const;
  return [
    ...(nonFiniteShare < 1
      ? [`${number(min)} to ${number(max)}`, `mean ${number(mean)}`, `deviation ${number(deviation)}`]
      : []),
    ...shares.flatMap(([share, word]) => (share > 0 ? [`${Math.ceil(100 * share)}% ${word}`] : [])),
  ].join(", ");
}

/** The bins run from the least element to the greatest. A line marks 0 if it lies between them. */
export function Histogram({ statistics, of }: { statistics: Statistics | null; of: "value" | "gradient" }) {
  if (!statistics) return <span class="histogram" />;
  const { histogram, min, max, nonFiniteShare } = statistics;
  const bins =
    min === max && nonFiniteShare < 1 ? histogram.map((_, bin) => Number(bin === histogram.length / 2)) : histogram;
  // Bar heights are square roots, which keeps a thin tail visible beside a spike at zero.
  const top = Math.sqrt(Math.max(...bins)) || 1;
  const outline = bins.map((share) => `V${20 - (20 * Math.sqrt(share)) / top}h1`).join("");
  return (
    <svg
      class={`histogram of-${of} ${nonFiniteShare > 0 ? "spoilt" : ""} ${min === max ? "flat" : ""}`}
      viewBox={`0 0 ${bins.length} 20`}
      preserveAspectRatio="none"
      role="img"
    >
      <title>{describeStatistics(statistics)}</title>
      <path d={`M0 20${outline}V20z`} />
      {min < 0 && max > 0 && <path class="zero" d={`M${(bins.length * min) / (min - max)} 0V20`} />}
    </svg>
  );
}
