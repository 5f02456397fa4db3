/** CSV. A vector is a column; with more axes, the last runs across and all the others down. */
import Papa from "papaparse";
import { refuse } from "../errors.ts";
import { type DType, type Shape, sizeOf, type Tensor } from "../tensor.ts";
import { readNumbers } from "./csv-numbers.ts";
import { elementsOf, fromElements, spell } from "./elements.ts";
import { splitRows, widthOf } from "./rows.ts";

/** What a spreadsheet would take for a formula. Text that only looks escaped is escaped too, so that it reads back. */
const FORMULA = /^'*[=+\-@\t\r]/;

function readStrings(text: string, shape: Shape | undefined): string[][] {
  if (text.includes("\uFFFD")) refuse("the text is not UTF-8; save it as CSV UTF-8");
  // Where one column is expected, commas and semicolons are part of the text.
  const rows = splitRows(text, shape && (shape.length < 2 || shape.at(-1) === 1) ? "\t" : "");
  if (rows.length === 0) return [[""]];
  widthOf(rows);
  return rows.map(({ cells }) => cells.map((cell) => (cell[0] === "'" && FORMULA.test(cell) ? cell.slice(1) : cell)));
}

/** Cells have two axes, so the expected shape says what a single row or column, or a stack of matrices, means. */
function arrange(height: number, width: number, expected: Shape | undefined): number[] {
  const size = height * width;
  if (!expected || expected.length < 2) {
    if (height > 1 && width > 1) return [height, width];
    return size === 1 && !expected?.length ? [] : [size];
  }
  const known = expected.filter((length) => length !== null);
  const free = size / sizeOf(known);
  const shape = expected.map((length) => length ?? free);
  const keepsRows = shape.some((_, axis) => axis > 0 && sizeOf(shape.slice(axis)) === width);
  return keepsRows && Number.isInteger(free) && sizeOf(shape) === size ? shape : [height, width];
}

export function readCsv(text: string, dtype?: DType, shape?: Shape): Tensor {
  const lines = text.replace(/\r\n?/g, "\n");
  const rows = dtype === "string" ? readStrings(lines, shape) : readNumbers(lines, dtype, shape);
  return fromElements(rows.flat(), arrange(rows.length, rows[0].length, shape), dtype);
}

export function writeCsv(tensor: Tensor): string {
  const cells = elementsOf(tensor).map(spell);
  if (cells.length === 0) return "";
  const width = tensor.shape.length > 1 ? tensor.shape[tensor.shape.length - 1] : 1;
  const rows = Array.from({ length: cells.length / width }, (_, row) => cells.slice(row * width, (row + 1) * width));
  if (tensor.dtype !== "string") return `${Papa.unparse(rows)}\r\n`;
  // Without a byte order mark, Excel does not read text as UTF-8.
  return `${Papa.BYTE_ORDER_MARK}${Papa.unparse(rows, { escapeFormulae: FORMULA, quotes: true })}\r\n`;
}
