/** Formats a diagnosis for the `diagnose` command. */
import type { Diagnosis, Finding, Statistics, TensorReport } from "gradscope";
import { alignColumns, counted, describeShape, wrap } from "./terminal.ts";

const BAR_WIDTH = 24;
/** A bar spans at least this many powers of ten, so that a healthy model's small differences look small. */
const MIN_DECADES = 6;

const numberText = (value: number): string =>
  value === 0 || !Number.isFinite(value) ? String(value) : value.toExponential(1);

export function findingLines(findings: readonly Finding[]): string[] {
  if (findings.length === 0) return ["No findings."];
  return [
    counted(findings.length, "finding"),
    ...findings.flatMap(({ kind, node, message }) => [
      "",
      `${kind}: ${node.layer ?? node.name}`,
      ...wrap(message, "  "),
    ]),
  ];
}

const normOf = (gradient: Statistics | null): number | null =>
  gradient && (gradient.nonFiniteShare > 0 ? Number.NaN : gradient.norm);

function inactiveText({ deadShare, saturatedShare }: TensorReport): string {
  const share = deadShare ?? saturatedShare;
  return share && share >= 0.01 ? `${Math.floor(100 * share)}% ${deadShare === null ? "saturated" : "dead"}` : "";
}

/** Formats a table of gradient norms, with a row for each layer or, in a graph without layers, for each weight. */
export function tableLines({ layers, weights }: Diagnosis): string[] {
  const rows = layers.length > 0 ? layers : weights;
  const norms = rows.map(({ gradient }) => normOf(gradient));
  const powers = norms.flatMap((norm) => (norm && Number.isFinite(norm) ? [Math.log10(norm)] : []));
  const top = Math.ceil(powers.reduce((a, b) => Math.max(a, b), powers[0] ?? 0));
  const bottom = Math.floor(powers.reduce((a, b) => Math.min(a, b), top - MIN_DECADES));
  const bar = (norm: number | null) =>
    norm && Number.isFinite(norm)
      ? "█".repeat(Math.max(1, Math.round((BAR_WIDTH * (Math.log10(norm) - bottom)) / (top - bottom))))
      : "";
  const scale = `1e${bottom} ${` 1e${top}`.padStart(BAR_WIDTH - `1e${bottom} `.length, "·")}`;
  return alignColumns([
    [layers.length > 0 ? "Layer" : "Weight", "Shape", "Gradient", scale, layers.length > 0 ? "Units" : ""],
    ...rows.map((row, i) => [
      row.name,
      describeShape(row.shape),
      norms[i] === null ? "none" : numberText(norms[i]),
      bar(norms[i]),
      inactiveText(row),
    ]),
  ]);
}
