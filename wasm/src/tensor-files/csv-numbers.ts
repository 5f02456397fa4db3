/** Finds the block of numbers in a CSV as spreadsheets save it. What could be read two ways is refused. */
import { describe } from "../arguments.ts";
import { refuse } from "../errors.ts";
import type { DType, Shape } from "../tensor.ts";
import { type Element, readElement } from "./elements.ts";
import { type Row, splitRows, widthOf } from "./rows.ts";

/** A comma comes late because it may be a decimal mark. */
const DELIMITERS = ["\t", ";", "|", ",", " "];
const DECIMAL_COMMA = /^[+\-−]?\d*,\d+(e[+-]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[+\-−]?[1-9]\d{0,2},\d{3}$/;
const GROUPED = /^[+\-−]?\d{1,3}([.,'’\s]\d{3})+([.,]\d+)?$/;
/** No heading, though no number either: a mark for a missing value, a failed formula, or digits without a word. */
const FAILED_VALUE = /^(n\/?a|null|none|-|#[a-z/0]+[!?]|#n\/a|\P{L}*\d\P{L}*)$/iu;

const isValue = (cell: string) => readElement(cell.replace(",", ".")) !== undefined;

/** Judged by the lines of values alone, since a title may hold any punctuation. */
function findDelimiter(text: string): string {
  const holdsValues = (line: string) => {
    const words = line.split(/[\s,;|"]+/).filter(Boolean);
    return words.length > 0 && words.every(isValue);
  };
  const lines = text.split("\n");
  const values = lines.filter(holdsValues);
  const sample = (values.length > 0 ? values : lines).map((line) => line.replace(/"[^"]*"/g, "0").trim()).join("\n");
  return DELIMITERS.find((delimiter) => sample.includes(delimiter)) ?? "\t";
}

/** Drops the titles and headings above the values, and the empty columns on either side. */
function findBlock(rows: Row[]): Row[] {
  const filled = rows
    .map(({ line, cells }) => ({ line, cells: cells.map((cell) => cell.trim()) }))
    .filter(({ cells }) => cells.some(Boolean));
  const top = filled.findIndex(({ cells }) => cells.some((cell) => isValue(cell) || FAILED_VALUE.test(cell)));
  if (top < 0) refuse("found no numbers; give a value such as 3 or [[1, 2], [3, 4]], or rows of cells");
  const block = filled.slice(top);
  const left = block.reduce((least, { cells }) => Math.min(least, cells.findIndex(Boolean)), Infinity);
  const right = block.reduce((most, { cells }) => Math.max(most, cells.findLastIndex(Boolean)), 0);
  return block.map(({ line, cells }) => ({ line, cells: cells.slice(left, right + 1) }));
}

/** `1,5` alone on a line is two cells, unless that cannot be what was meant. */
function checkLoneCommas(block: Row[], shape: Shape | undefined): void {
  const pair = block.find(({ cells }) => cells.length === 2);
  if (!pair || !block.every(({ cells }) => /^[+-]?\d+(,\d+)?$/.test(cells.join(",")))) return;
  const wantsColumn = shape && (shape.length === 0 || shape.at(-1) === 1 || (shape.length === 1 && block.length > 1));
  if (!wantsColumn && block.every(({ cells }) => cells.length === 2)) return;
  const [whole, fraction] = pair.cells;
  const readings = `${whole},${fraction} may be two cells or one number with a decimal comma`;
  refuse(`line ${pair.line}: ${readings}; for one number, write ${whole}.${fraction}`);
}

/** pandas heads unnamed columns 0, 1, 2, and writes a point in every float. */
function checkNumberedHeadings([first, ...rest]: Row[]): void {
  const counts = first.cells.length > 2 && first.cells.every((cell, column) => cell === String(column));
  if (!counts || rest.length === 0 || !rest.every(({ cells }) => cells.every((cell) => /[.,]/.test(cell)))) return;
  refuse(`line ${first.line} may be values or column numbers; delete it, or write its first cell as 0.0`);
}

function cellReader(block: Row[], dtype: DType | undefined) {
  const proof = block.flatMap(({ cells }) => cells).find((c) => DECIMAL_COMMA.test(c) && !MAYBE_THOUSANDS.test(c));
  return (cell: string, line: number, column: number): Element => {
    const fail = (fault: string) => refuse(`line ${line}, column ${column + 1} ${fault}`);
    if (!cell) fail("is empty; give every cell a value (NaN for a missing one), and leave out any index column");
    if (!proof && MAYBE_THOUSANDS.test(cell)) {
      fail(`holds ${cell}, whose comma may mark decimals or thousands; write it with a point, or with no mark`);
    }
    const value = readElement(DECIMAL_COMMA.test(cell) ? cell.replace(",", ".") : cell, dtype);
    if (value === undefined && GROUPED.test(cell)) fail(`holds ${cell}; save it without thousands separators`);
    if (value !== undefined && proof && cell.includes(".")) {
      fail(`holds ${cell}, but ${proof} has a decimal comma; use one decimal mark, and no thousands separators`);
    }
    return value ?? fail(`holds ${describe(cell)}, which is not a number`);
  };
}

export function readNumbers(text: string, dtype: DType | undefined, shape: Shape | undefined): Element[][] {
  const delimiter = findDelimiter(text);
  const block = findBlock(splitRows(text, delimiter));
  if (delimiter === ",") checkLoneCommas(block, shape);
  if (shape?.[0] !== block.length) checkNumberedHeadings(block);
  const read = cellReader(block, dtype);
  const values = block.map(({ line, cells }) => cells.map((cell, column) => read(cell, line, column)));
  widthOf(block);
  return values;
}
