import "./values.css";
import type { Preview } from "../sandbox/running";
import { digitsToTellApart, formatElement, formatShape } from "../ui/format";
import { type Grid, gridOf, isNonFinite, sizeOf, upTo } from "./grid";
import { fitsTable, ValueTable } from "./ValueTable";

const MAX_ROWS = 6;
const MAX_ROW_CHARACTERS = 26;
const FEW_DIGITS = 3;

/** A row that runs off the pane can hide an exponent, so such a table gets fewer digits. */
function digitsFor({ rows, columns, dtype, at }: Grid): number | undefined {
  const characters = (row: number) =>
    upTo(columns)
      .map((column) => formatElement(at(row, column), dtype))
      .join("").length;
  if (upTo(rows).every((row) => characters(row) <= MAX_ROW_CHARACTERS)) return undefined;
  return digitsToTellApart(
    upTo(rows).flatMap((row) => upTo(columns).map((column) => at(row, column))),
    dtype,
    FEW_DIGITS,
  );
}

export function SummaryLine({ value: { dtype, summary } }: { value: Preview }) {
  if (dtype === "string" || dtype === "bool") return null;
  const { range, nans, infinities } = summary;
  return (
    <p class="summary">
      {range && <span>min {formatElement(range.min, dtype, 4)} </span>}
      {range && <span>max {formatElement(range.max, dtype, 4)} </span>}
      {dtype.includes("float") && <span class={nans > 0 ? "non-finite" : undefined}>{nans} NaN </span>}
      {infinities > 0 && <span class="non-finite">{infinities} infinite</span>}
    </p>
  );
}

/** Shows a value in little room: a small value in full, and a large one as a summary. */
export function CompactValue({ value }: { value: Preview }) {
  const { dtype, shape, data, summary } = value;
  if (shape.length === 0) {
    return (
      <output class={`scalar ${isNonFinite(data[0]) ? "non-finite" : ""}`}>{formatElement(data[0], dtype)}</output>
    );
  }
  if (sizeOf(shape) === 0) return <span class="muted">empty {formatShape(shape)}</span>;
  const grid = gridOf(value, []);
  if (shape.length <= 2 && grid.rows <= MAX_ROWS && fitsTable(grid)) {
    return <ValueTable grid={grid} summary={summary} headed={false} digits={digitsFor(grid)} />;
  }
  return (
    <div class="controls">
      <span class="type muted">{formatShape(shape)}</span>
      <SummaryLine value={value} />
    </div>
  );
}
