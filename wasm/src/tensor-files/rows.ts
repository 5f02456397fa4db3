/** Splits delimited text into rows that know their line. */
import Papa from "papaparse";
import { refuse } from "../errors.ts";

export interface Row {
  line: number;
  cells: string[];
}

/** Leaves out empty rows. A space stands for any run of spaces, and an empty delimiter is guessed. */
export function splitRows(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  let line = 1;
  let start = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    step({ data, errors, meta }) {
      if (errors.some(({ type }) => type === "Quotes")) refuse(`line ${line} has a quote that is not closed properly`);
      const source = text.slice(start, meta.cursor);
      const isEmpty = !source.includes('"') && data.every((cell) => !cell.trim());
      if (!isEmpty) rows.push({ line, cells: delimiter === " " ? data.filter(Boolean) : data });
      line += source.split("\n").length - 1;
      start = meta.cursor;
    },
  });
  return rows;
}

export function widthOf(rows: Row[]): number {
  const [first] = rows;
  const odd = rows.find(({ cells }) => cells.length !== first.cells.length);
  if (!odd) return first.cells.length;
  const counts = `line ${first.line} has ${first.cells.length} cells and line ${odd.line} has ${odd.cells.length}`;
  return refuse(`the rows differ in length: ${counts}`);
}
