/** Reads the numbers of a CSV. An ambiguous file is rejected, unless the expected shape decides how to read it. */
import { describe } from "../arguments.ts";
import { refuse } from "../errors.ts";
import { type DType, type Shape, sizeOf, type Tensor } from "../tensor.ts";
import type { Cursor } from "./csv-cursor.ts";
import { findLayout, IF_HEADING, type Layout } from "./csv-layout.ts";
import { ElementBuffer } from "./element-buffer.ts";
import { readElement } from "./elements.ts";

const DECIMAL_COMMA = /^[+\-\u2212]?\d*,\d+(e[+-]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[+\-\u2212]?[1-9]\d{0,2},\d{3}$/;
const GROUPED = /^[+\-\u2212]?\d{1,3}([.,'\u2019\s]\d{3})+([.,]\d+)?$/;
const MAX_LINES_NAMED = 8;

class ValueReader {
  readonly values: ElementBuffer;
  readonly #layout: Layout;
  readonly #cursor: Cursor;
  /** Holds the byte of the decimal mark, or -1 until a cell has shown which mark the file uses. */
  #mark = -1;
  #markExample = "";
  /** Holds the error for the first cell such as 1,234. It is thrown unless another cell shows a decimal comma. */
  #ambiguousCommaError = "";
  /** Gives the number of the first line that may be a row of missing values, or 0. */
  gap: number;

  constructor(layout: Layout, dtype: DType | undefined) {
    const { first, delimiter, left, right } = layout;
    this.#layout = layout;
    this.#cursor = first.copy();
    this.gap = layout.gap;
    let lines = 1;
    for (const cursor = first.copy(); cursor.nextLine(); ) if (cursor.end > cursor.start) lines++;
    const corner = first.copy();
    corner.skipCells(left + 1, delimiter);
    const natural = typeof readElement(corner.cell) === "boolean" ? "bool" : "float32";
    this.values = new ElementBuffer(dtype ?? natural, Math.min(lines * (right - left), first.bytes.length));
  }

  get hasDecimals(): boolean {
    return this.#mark >= 0;
  }

  readAll(): void {
    const cursor = this.#cursor;
    const { left, right, skipped, hasIndex } = this.#layout;
    const isColumn = right - left === 1 && !hasIndex;
    let blank = 0;
    do {
      if (this.#readRow()) {
        this.gap ||= blank;
        continue;
      }
      const isEmptyRow = cursor.end > cursor.start && /[^ ]/.test(cursor.text) && !cursor.hasComment;
      if (isEmptyRow || cursor.hasComment) skipped.push(cursor.line);
      if (isEmptyRow) this.gap ||= cursor.line;
      else if (isColumn && !cursor.hasComment) blank ||= cursor.line;
    } while (cursor.nextLine());
    if (this.#ambiguousCommaError && !this.#markExample.includes(",")) refuse(this.#ambiguousCommaError);
  }

  /** Reads one row, and returns false if all its cells are empty. */
  #readRow(): boolean {
    const cursor = this.#cursor;
    const { delimiter, left, right, hasIndex, first } = this.#layout;
    const isFloat32 = this.values.dtype === "float32";
    let column = 0;
    let filled = 0;
    let firstEmpty = -1;
    for (; cursor.nextCell(delimiter); column++) {
      const isInside = column >= left && column < right;
      if (cursor.cellEnd === cursor.cellStart) {
        if (isInside && firstEmpty < 0) firstEmpty = column;
        continue;
      }
      filled = column + 1;
      if (isInside) {
        const plain = cursor.plainNumber(this.#mark, isFloat32);
        const value = Number.isNaN(plain) ? this.#readCell(column) : plain;
        if (!this.values.add(value)) this.#fail(column, `holds ${cursor.cell}, which ${this.values.dtype} cannot hold`);
      } else if (column < left && !hasIndex) {
        this.#failEmpty(column, first.line);
      }
    }
    if (filled === 0) return false;
    if (filled > right && first.copy().skipCells(right + 1, delimiter)) this.#failEmpty(right, first.line);
    if (column < right || filled > right) {
      const counts = `line ${first.line} has ${right} cells and line ${cursor.line} has ${Math.max(filled, column)}`;
      refuse(`the rows differ in length: ${counts}; give every row a value in each column`);
    }
    if (firstEmpty >= 0) this.#failEmpty(firstEmpty, cursor.line);
    return true;
  }

  #readCell(column: number): number | bigint {
    const { cell, line } = this.#cursor;
    const hasComma = DECIMAL_COMMA.test(cell);
    const value = readElement(hasComma ? cell.replace(",", ".") : cell, this.values.dtype);
    if (value === undefined) {
      if (GROUPED.test(cell)) this.#fail(column, `holds ${cell}; save it without thousands separators`);
      if (cell === "...") this.#fail(column, 'holds "...", so values were left out; save the whole table to a file');
      const headingHint = line === this.#layout.first.line ? `; ${IF_HEADING}` : "";
      const remedy = `write a plain number, or NaN for a missing one${headingHint}`;
      this.#fail(column, `holds ${describe(cell)}, which is not a number; ${remedy}`);
    }
    if (hasComma && MAYBE_THOUSANDS.test(cell)) {
      const fault = `holds ${cell}, whose comma may mark decimals or thousands; write it with a point, or with no mark`;
      this.#ambiguousCommaError ||= `line ${line}, column ${column + 1} ${fault}`;
    } else if (hasComma || cell.includes(".")) {
      const mark = (hasComma ? "," : ".").charCodeAt(0);
      if (this.#mark < 0) [this.#mark, this.#markExample] = [mark, cell];
      if (this.#mark !== mark) {
        const remedy = "use one decimal mark, and no thousands separators";
        this.#fail(column, `holds ${cell}, but another cell holds ${this.#markExample}; ${remedy}`);
      }
    }
    return typeof value === "bigint" ? value : Number(value);
  }

  #fail(column: number, fault: string, line = this.#cursor.line): never {
    return refuse(`line ${line}, column ${column + 1} ${fault}`);
  }

  #failEmpty(column: number, line: number): never {
    return this.#fail(column, "is empty; give every cell a value, and NaN for a missing one", line);
  }
}

function describeSkipped({ skipped, hasIndex, left }: Layout): string | undefined {
  const more = skipped.length > MAX_LINES_NAMED ? ` and ${skipped.length - MAX_LINES_NAMED} more` : "";
  const lines = skipped.slice(0, MAX_LINES_NAMED).join(", ");
  const parts = [
    skipped.length > 0 && `${skipped.length > 1 ? "lines" : "line"} ${lines}${more} (headings, comments or empty rows)`,
    hasIndex && "column 1 (an index)",
    !hasIndex && left > 0 && `the empty cells before column ${left + 1}`,
  ].filter(Boolean);
  return parts.length > 0 ? `skipped ${parts.join(" and ")}` : undefined;
}

/** Returns a matrix with the file's rows and columns. */
export function readNumbers(
  bytes: Uint8Array,
  dtype: DType | undefined,
  shape: Shape | undefined,
  warn: (message: string) => void,
): Tensor {
  const layout = findLayout(bytes, shape);
  const reader = new ValueReader(layout, dtype);
  reader.readAll();
  const width = layout.right - layout.left;
  const expected = shape && !shape.includes(null) ? sizeOf(shape as number[]) / width : shape?.[0];
  let height = reader.values.length / width;
  let tensor = reader.values.toTensor([height, width]);

  const { line } = layout.first;
  if (layout.isNumbered && height > 1 && expected !== height) {
    const ambiguity = `line ${line} may be values or the column numbers that pandas writes`;
    const remedy = `${IF_HEADING}, and if not, write its first cell as 0.0`;
    if (expected === height - 1) {
      height--;
      tensor = { ...tensor, shape: [height, width], data: tensor.data.slice(width) } as Tensor;
      layout.skipped = [...layout.skipped, line].sort((a, b) => a - b);
    } else if (width > 1 || reader.hasDecimals) {
      refuse(`${ambiguity}; ${remedy}`);
    } else {
      warn(`${ambiguity}, and was read as a value; ${remedy}`);
    }
  }
  if (reader.gap && expected !== height) {
    refuse(`line ${reader.gap} is empty, and may be a row of missing values; delete it, or write NaN in each cell`);
  }
  const skipped = describeSkipped(layout);
  if (skipped) warn(skipped);
  return tensor;
}
