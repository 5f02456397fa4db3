/**
 * Works out from the top of a CSV where its numbers lie. docs/files.md states the rules for users.
 *
 * Lines that hold only names, comments or nothing are skipped, and the first other line starts the values. The
 * delimiter is the first of DELIMITERS that occurs in a sample of the lines from there on. The nearest line of names
 * above the values is the heading if it fits their columns, and otherwise a title. A first column under an empty name
 * is an index, as pandas writes it, and is left out. A file that could be read in two ways is rejected, unless the
 * expected shape decides.
 */
import { refuse } from "../errors.ts";
import type { Shape } from "../tensor.ts";
import { Cursor } from "./csv-cursor.ts";
import { readElement } from "./elements.ts";

export interface Layout {
  /** This cursor is at the first line of values. */
  first: Cursor;
  delimiter: number;
  /** The values lie in the columns from `left` up to `right`. */
  left: number;
  right: number;
  hasIndex: boolean;
  /** Is true if the first line of values reads 0, 1, 2 and so on, which is how pandas heads unnamed columns. */
  isNumbered: boolean;
  /** Holds the numbers of the skipped lines that are not blank. */
  skipped: number[];
  /** Gives the number of an empty line just above the values that may be a row of missing values, or 0. */
  gap: number;
}

/** The delimiters are tried in this order. A comma comes late because it may be a decimal mark. */
const DELIMITERS = ["\t", ";", "|", ",", " "];
const SAMPLE_LENGTH = 2 ** 16;
const MISSING = /^[<#]?(n[./]?[ad]\.?|nat|null|none|nil|missing|undefined|unknown)>?$|^#\S+[!?]$|^#nv$/i;
const ONE_NUMBER =
  /^[+\-\u2212]?(\d+|\d{1,3}([. ]\d{3})+)(,\d+(e[+-]?\d+)?)?$|^[+\-\u2212]?\d{1,3}([, ]\d{3})+(\.\d+)?$/i;
export const IF_HEADING = "if the line is a heading, put # before it";

/** Returns whether a cell is a name: it has a letter before any digit, and is not a value or a word such as N/A. */
function isName(cell: string): boolean {
  const [word] = cell.split(/\s/, 1);
  return /^[^\p{L}\p{N}]*\p{L}/u.test(cell) && readElement(word) === undefined && !MISSING.test(cell);
}

/** Splits a line at every delimiter but the space, because the real delimiter is not known yet. */
function piecesOf(line: string): string[] {
  const pieces = line.match(/ *"(?:[^"]|"")*"|[^\t;|,]+/g) ?? [];
  return pieces.map((piece) => piece.replaceAll('"', "").trim()).filter(Boolean);
}

function* cellsOf(line: Cursor, delimiter: string): Generator<Cursor> {
  for (const cursor = line.copy(); cursor.nextCell(delimiter.charCodeAt(0)); ) yield cursor;
}

/** Returns the text of a line's cells, up to `most` of them. */
function textsOf(line: Cursor, delimiter: string, most = Infinity): string[] {
  const texts: string[] = [];
  for (const { cell } of cellsOf(line, delimiter)) if (texts.push(cell) === most) break;
  return texts;
}

/** Counts a line's cells, and finds the range of columns whose cells are not empty. */
function measure(line: Cursor, delimiter: string) {
  let [count, left, right] = [0, Infinity, 0];
  for (const cursor = line.copy(), byte = delimiter.charCodeAt(0); cursor.nextCell(byte); count++) {
    if (cursor.cellEnd > cursor.cellStart) [left, right] = [Math.min(left, count), count + 1];
  }
  return { count, left, right };
}

/** Collects up to 1,000 lines that are not blank, starting at `first`. */
function sampleFrom(first: Cursor): Cursor[] {
  const lines = [first];
  for (const cursor = first.copy(); cursor.nextLine() && cursor.start - first.start < SAMPLE_LENGTH; ) {
    if (cursor.text.trim() && lines.push(cursor.copy()) === 1000) break;
  }
  return lines;
}

/** Skips titles, headings and comments. `above` gets the last two lines of names, with the nearest first. */
function findValues(bytes: Uint8Array) {
  const skipped: number[] = [];
  let above: Cursor[] = [];
  let emptyRow = 0;
  let gap = 0;
  for (const cursor = new Cursor(bytes); cursor.nextLine(); ) {
    const { text, line } = cursor;
    const pieces = piecesOf(text);
    if (!pieces.every(isName)) return { first: cursor, above, skipped, gap, emptyRow };
    if (text.trim() || cursor.hasComment) skipped.push(line);
    if (pieces.length === 0) {
      if (!cursor.hasComment && above.length > 0) gap ||= line;
      if (/[^ ]/.test(text)) emptyRow ||= line;
    } else if (!/^sep=.$/i.test(text)) {
      above = [cursor.copy(), ...(gap ? [] : above.slice(0, 1))];
      gap = emptyRow = 0;
    }
  }
  return refuse("found no numbers; give a value such as 3 or [[1, 2], [3, 4]], or rows of cells");
}

/** Chooses the delimiter. A line such as `1,5` may be two cells or one number, so the heading and shape decide. */
function findDelimiter(sample: Cursor[], heading: Cursor | undefined, shape: Shape | undefined): string {
  const lines = sample.map(({ text }) => text.replace(/"[^"]*"/g, "0").trim());
  const delimiter = DELIMITERS.find((each) => lines.some((line) => line.includes(each))) ?? "\t";
  if (!lines.every((line) => ONE_NUMBER.test(line))) return delimiter;
  const split = lines.findIndex((line) => line.includes(delimiter));
  if (split < 0 || sample.some(({ text }) => text.includes('"'))) return delimiter;
  const width = lines[split].split(delimiter).length;
  const isEven = lines.every((line) => line.split(delimiter).length === width);
  if (isEven && shape?.at(-1) === width && (shape.length > 1 || lines.length === 1)) return delimiter;
  const wantsColumn = shape && (shape.length === 0 || shape.at(-1) === 1 || (shape.length === 1 && lines.length > 1));
  const hasOneName = heading !== undefined && textsOf(heading, delimiter, 2).length === 1;
  if (hasOneName && wantsColumn) return "\t";
  if (!hasOneName && (delimiter === " " || (heading && isEven) || (isEven && !wantsColumn))) return delimiter;
  const readings = `${lines[split]} may be ${width === 2 ? "two" : width} cells or one number`;
  const remedy = "write one number with a point and no other mark, or put semicolons between cells";
  return refuse(`line ${sample[split].line}: ${readings}; ${remedy}`);
}

/** Returns a heading's names. In the aligned text that pandas prints, it adds an empty name for the index column. */
function namesOf(heading: Cursor, row: Cursor, delimiter: string, most?: number): string[] {
  const names = textsOf(heading, delimiter, most);
  if (delimiter !== " " || heading.text.search(/\S/) < row.text.search(/\S\s/) + 1) return names;
  const isShort = measure(heading, " ").count < measure(row, " ").count;
  return /^ /.test(heading.text) && (isShort || /^0 /.test(row.text)) ? ["", ...names] : names;
}

function isColumnNumbering(line: Cursor, delimiter: string): boolean {
  let next = 0;
  for (const { cell } of cellsOf(line, delimiter)) if (cell && cell !== String(next++)) return false;
  return true;
}

/** Returns the names of the columns, or none if the line above the values is a title. */
function readHeading([heading, higher]: Cursor[], first: Cursor, delimiter: string, hasGap: boolean): string[] {
  const names = namesOf(heading, first, delimiter);
  const { count, left, right } = measure(first, delimiter);
  const named = names.filter(Boolean);
  const fits = names.length >= right && names.findLastIndex(Boolean) < count;
  if (fits && named.every(isName)) {
    // If there are two full lines of names, the lower may be a row of values that are not numbers.
    const isSecond = higher && textsOf(higher, delimiter).filter(Boolean).length >= right - left;
    if (isSecond) refuse(`line ${heading.line} may be a second heading or values that are not numbers; ${IF_HEADING}`);
    if (left === 0 && !names[0] && !names[1] && !hasGap) {
      refuse(`line ${heading.line} leaves several columns unnamed; name those that hold values, and delete any index`);
    }
    return named.length > 1 || right <= 2 ? names : [];
  }
  if (hasGap || (named.length === 1 && names[0])) return [];
  if (fits) refuse(`line ${heading.line} mixes names and numbers; ${IF_HEADING}`);
  const counts = `line ${heading.line} has ${names.length} names and line ${first.line} has ${count} cells`;
  return refuse(`${counts}; give each column one name (an index an empty one), or put # before a title`);
}

export function findLayout(bytes: Uint8Array, shape: Shape | undefined): Layout {
  const { first: top, above, skipped, gap, emptyRow } = findValues(bytes);
  const sample = sampleFrom(top);
  const delimiter = findDelimiter(sample, above[0], shape);
  let first = top;
  let names = above.length > 0 ? readHeading(above, top, delimiter, gap > 0) : [];
  // An empty row under a title is only a separator, but under a heading it may be a row of missing values.
  const isUnderTitle = above.length > 0 && names.filter(Boolean).length < 2 && measure(top, delimiter).right > 1;
  const [, second] = sample;
  if (names.length === 0 && second && isColumnNumbering(top, delimiter) && textsOf(second, delimiter, 1)[0] === "0") {
    const numbers = namesOf(top, second, delimiter);
    if (numbers[0] === "" && numbers.length === measure(second, delimiter).count) {
      [first, names] = [second, numbers];
      skipped.push(top.line);
    }
  }
  const row = measure(first, delimiter);
  const hasIndex = names.length > 1 && /^(Unnamed: 0)?$/.test(names[0]) && row.left === 0;
  const left = hasIndex ? 1 : Math.min(row.left, names.length > 0 ? names.findIndex(Boolean) : Infinity);
  const right = Math.max(row.right, names.findLastIndex(Boolean) + 1);
  return {
    first,
    delimiter: delimiter.charCodeAt(0),
    left,
    right,
    hasIndex,
    isNumbered: names.length === 0 && isColumnNumbering(first, delimiter),
    skipped,
    gap: (isUnderTitle && !hasIndex ? 0 : emptyRow) || (right - left === 1 && !hasIndex ? gap : 0),
  };
}
