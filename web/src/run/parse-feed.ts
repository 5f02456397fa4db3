// Reads a feed as people write one: in brackets, as JavaScript, Python or NumPy print it, or as a block of cells.

import type { Shape } from "gradscope";
import JSON5 from "json5";
import Papa from "papaparse";
import type { OutputInfo } from "../sandbox/protocol";
import type { Literal } from "../sandbox/running";

const HINT = 'Write a value such as 3, true, "text" or [[1, 2], [3, 4]], or paste cells from a spreadsheet.';
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/;
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const WORDS = new Map<string, Literal>([
  ["true", true],
  ["false", false],
  ["nan", NaN],
  ["inf", Infinity],
  ["-inf", -Infinity],
]);

function readCell(cell: string): Literal | undefined {
  const text = cell.trim().toLowerCase().replace("−", "-");
  if (MAYBE_THOUSANDS.test(text))
    throw new Error(`The comma in ${text} may mark decimals or thousands. Write it without.`);
  const decimal = text.replace(",", ".");
  return NUMBER.test(decimal) ? Number(decimal) : WORDS.get(text.replace(/infinity|∞/, "inf"));
}

function readBrackets(text: string): Literal {
  try {
    return JSON5.parse(text);
  } catch {
    throw new Error(HINT);
  }
}

/** Respells each element, and puts in the commas that NumPy leaves out. */
const asJson5 = (text: string): string =>
  text.replace(/[^\s,[\]]+/g, (word) => String(readCell(word) ?? word)).replace(/(?<=[^\s,[])\s+(?=[^\s,\]])/g, ",");

function splitCells(text: string, separators: string[]): string[][] {
  const delimiter = separators.find((separator) => text.includes(separator)) ?? "\t";
  const lines = text.replace(/\r\n?/g, "\n");
  const { data, errors } = Papa.parse<string[]>(lines, { delimiter, skipEmptyLines: "greedy" });
  if (errors[0]) throw new Error(`${errors[0].message}.`);
  return delimiter === " " ? data.map((row) => row.filter(Boolean)) : data;
}

function readNumbers(text: string): Literal[][] {
  const rows = splitCells(text, ["\t", ";", ",", " "]);
  const firstWithValue = rows.findIndex((row) => row.some((cell) => readCell(cell) !== undefined));
  if (firstWithValue < 0) throw new Error(HINT);
  // The rows above it are titles and headings.
  return rows.slice(firstWithValue).map((row, rowIndex) =>
    row.map((cell, column) => {
      const value = readCell(cell);
      if (value !== undefined) return value;
      const fault = cell.trim() ? `holds "${cell.trim()}", which is not a number` : "is empty";
      throw new Error(`Row ${firstWithValue + rowIndex + 1}, column ${column + 1} ${fault}.`);
    }),
  );
}

function inGroups(items: Literal[], size: number | null): Literal[] {
  if (!size || items.length % size !== 0) return items;
  return Array.from({ length: items.length / size }, (_, group) => items.slice(group * size, (group + 1) * size));
}

/** Cells have two axes, so the feed's own rank says what a single row or column, or a stack of matrices, means. */
function arrange(rows: Literal[][], shape: Shape): Literal {
  const width = rows[0]?.length;
  const ragged = rows.find((row) => row.length !== width);
  if (ragged) throw new Error(`The rows differ in length: one has ${width} cells and another ${ragged.length}.`);
  if (shape && shape.length >= 2) return shape.slice(1, -1).reduceRight<Literal[]>(inGroups, rows);
  if (rows.length > 1 && width !== 1) return rows;
  const cells = rows.flat();
  return cells.length === 1 && !shape?.length ? (cells[0] ?? cells) : cells;
}

/** Throws what is wrong with the text. */
export function parseFeed(text: string, { dtype, shape }: Pick<OutputInfo, "dtype" | "shape">): Literal {
  const trimmed = text.trim();
  if (dtype === "string") {
    return /^\[|^(["']).*\1$/.test(trimmed) ? readBrackets(trimmed) : arrange(splitCells(trimmed, ["\t"]), shape);
  }
  return trimmed.startsWith("[") ? readBrackets(asJson5(trimmed)) : arrange(readNumbers(text), shape);
}
