/** Reads and writes CSV. A vector is one column. With more axes, the last runs across and all the others run down. */
import Papa from "papaparse";
import { refuse } from "../errors.ts";
import { type DType, type Shape, sizeOf, type Tensor } from "../tensor.ts";
import { decodeText } from "../text.ts";
import { readNumbers } from "./csv-numbers.ts";
import { checkStringCount } from "./element-buffer.ts";
import { elementsOf, formatElement, fromElements } from "./elements.ts";

/** Matches text that a spreadsheet would run as a formula. Text that looks escaped matches too, so it reads back. */
const FORMULA = /^'*[=+\-@\t\r]/;

/** Reads a table of strings. Blank lines are dropped at the end and, if there are several columns, anywhere. */
function readStrings(bytes: Uint8Array, shape: Shape | undefined): Tensor {
  const text = decodeText(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\uFFFD")) refuse("the text is not UTF-8; save it as CSV UTF-8");
  const rows: { line: number; cells: string[]; isBlank: boolean }[] = [];
  let [line, start, size] = [1, 0, 0];
  Papa.parse<string[]>(text, {
    // Where one column is expected, commas and semicolons are part of the text. Otherwise the delimiter is guessed.
    delimiter: shape && (shape.length < 2 || shape.at(-1) === 1) ? "\t" : "",
    newline: "\n",
    step({ data, errors, meta }) {
      if (errors.some(({ type }) => type === "Quotes")) refuse(`line ${line} has a quote that is not closed properly`);
      const source = text.slice(start, meta.cursor);
      rows.push({ line, cells: data, isBlank: data.length === 1 && !source.trim() });
      size += data.length;
      checkStringCount(size);
      line += source.split("\n").length - 1;
      start = meta.cursor;
    },
  });
  while (rows.at(-1)?.isBlank) rows.pop();
  const first = rows.find(({ isBlank }) => !isBlank);
  if (!first) return fromElements([""], [1, 1], "string");
  const width = first.cells.length;
  const kept = width > 1 ? rows.filter(({ isBlank }) => !isBlank) : rows;
  const odd = kept.find(({ cells }) => cells.length !== width);
  if (odd) {
    refuse(
      `the rows differ in length: line ${first.line} has ${width} cells and line ${odd.line} has ${odd.cells.length}`,
    );
  }
  const unescaped = (cell: string) => (cell[0] === "'" && FORMULA.test(cell) ? cell.slice(1) : cell);
  return { dtype: "string", shape: [kept.length, width], data: kept.flatMap(({ cells }) => cells.map(unescaped)) };
}

/** Chooses a shape for a table. The expected shape decides whether it is a scalar, a vector or a stack of matrices. */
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

export function readCsv(
  bytes: Uint8Array,
  dtype: DType | undefined,
  shape: Shape | undefined,
  warn: (message: string) => void,
): Tensor {
  const table = dtype === "string" ? readStrings(bytes, shape) : readNumbers(bytes, dtype, shape, warn);
  return { ...table, shape: arrange(table.shape[0], table.shape[1], shape) };
}

export function writeCsv(tensor: Tensor): string {
  const cells = elementsOf(tensor).map(formatElement);
  if (cells.length === 0) return "";
  const width = tensor.shape.length > 1 ? tensor.shape[tensor.shape.length - 1] : 1;
  // A first row of 0, 1, 2 would read back as the column numbers that pandas writes.
  const isNumbered = cells.length > width && cells.slice(0, width).every((cell, column) => cell === String(column));
  if (isNumbered && tensor.dtype !== "string" && (width > 1 || cells.some((cell) => cell.includes(".")))) {
    cells[0] = tensor.dtype.includes("float") ? "0.0" : "+0";
  }
  const rows = Array.from({ length: cells.length / width }, (_, row) => cells.slice(row * width, (row + 1) * width));
  if (tensor.dtype !== "string") return `${Papa.unparse(rows)}\r\n`;
  // Without a byte order mark, Excel does not read text as UTF-8.
  return `${Papa.BYTE_ORDER_MARK}${Papa.unparse(rows, { escapeFormulae: FORMULA, quotes: true })}\r\n`;
}
