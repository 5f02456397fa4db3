/** Walks the lines and cells of a CSV as bytes. A parser that makes a string of each cell is many times too slow. */
import { refuse } from "../errors.ts";
import { decodeText } from "../text.ts";

const [TAB, LF, CR, SPACE, QUOTE, HASH, PLUS, MINUS, ZERO] = [9, 10, 13, 32, 34, 35, 43, 45, 48];
const BEFORE_CELL = new Set(Array.from("\t;|, ", (character) => character.charCodeAt(0)));
/** Matches a spreadsheet's error value, such as `#N/A` or `#DIV/0!`, which must not be taken for a comment. */
const FAILED_FORMULA = /^#(N\/?[ABDV]\b|[\u00a1\u00bf]?[\p{Lu}/0]+[!?])/u;
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

const isBlank = (byte: number) => byte === SPACE || byte === TAB;
const isDigit = (byte: number) => byte >= ZERO && byte <= ZERO + 9;

/** A cursor points at one line of the file, and at one cell of that line. */
export class Cursor {
  readonly bytes: Uint8Array;
  /** Lines are counted from 1. */
  line = 0;
  start = 0;
  /** This is the offset at which the line ends or its comment starts. */
  end = 0;
  hasComment = false;
  cellStart = 0;
  cellEnd = 0;
  #nextLine = 0;
  #nextCell = 0;
  #quotedLineEnds = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  /** Returns a new cursor at the start of this line. */
  copy(): Cursor {
    const copy = new Cursor(this.bytes);
    copy.#nextLine = this.start;
    copy.line = this.line - 1;
    copy.nextLine();
    return copy;
  }

  nextLine(): boolean {
    const { bytes } = this;
    let at = this.#nextLine;
    if (at >= bytes.length) return false;
    this.line += 1 + this.#quotedLineEnds;
    this.#quotedLineEnds = 0;
    this.start = this.#nextCell = at;
    let comment = -1;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte > HASH) continue;
      if (byte === LF || byte === CR) break;
      if (comment >= 0) continue;
      if (byte === HASH && this.#startsComment(at)) comment = at;
      if (byte === QUOTE && (at === this.start || BEFORE_CELL.has(bytes[at - 1]))) at = this.#passQuoted(at);
    }
    this.hasComment = comment >= 0;
    this.end = comment >= 0 ? comment : at;
    // Python's csv module ends lines with CR CR LF on Windows.
    if (bytes[at] === CR && bytes[at + 1] === CR && bytes[at + 2] === LF) at++;
    this.#nextLine = at + (bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1);
    return true;
  }

  /** Returns whether a `#` starts a comment, which it does only at the start of a line or after a number. */
  #startsComment(hash: number): boolean {
    let before = hash;
    while (before > this.start && isBlank(this.bytes[before - 1])) before--;
    if (before > this.start && !isDigit(this.bytes[before - 1])) return false;
    return !FAILED_FORMULA.test(decodeText(this.bytes.subarray(hash, hash + 20)));
  }

  #passQuoted(opening: number): number {
    const { bytes } = this;
    for (let at = opening + 1; at < bytes.length; at++) {
      if (bytes[at] === LF) this.#quotedLineEnds++;
      if (bytes[at] === QUOTE && bytes[++at] !== QUOTE) return at - 1;
    }
    return refuse(`line ${this.line} has a quote that is not closed properly`);
  }

  /**
   * Moves to the next cell, and trims its quotes and padding. A space as the delimiter stands for any run of spaces.
   */
  nextCell(delimiter: number): boolean {
    const { bytes, end } = this;
    let start = this.#nextCell;
    while (start < end && (bytes[start] === SPACE || (bytes[start] === TAB && delimiter !== TAB))) start++;
    if (start > end || (start === end && delimiter === SPACE)) return false;
    let stop = start;
    const mayBeQuoted = bytes[start] === QUOTE;
    for (let inQuotes = false; stop < end && (inQuotes || bytes[stop] !== delimiter); stop++) {
      if (mayBeQuoted && bytes[stop] === QUOTE) inQuotes = !inQuotes;
    }
    this.#nextCell = stop + 1;
    while (stop > start && isBlank(bytes[stop - 1])) stop--;
    const quotes = mayBeQuoted && stop - start > 1 && bytes[stop - 1] === QUOTE ? 1 : 0;
    this.cellStart = start + quotes;
    this.cellEnd = stop - quotes;
    return true;
  }

  /** Moves on by this many cells, and says whether the line has them. */
  skipCells(count: number, delimiter: number): boolean {
    for (let i = 0; i < count; i++) if (!this.nextCell(delimiter)) return false;
    return true;
  }

  /** Returns the line's text, cut to its first 64 KiB. */
  get text(): string {
    return decodeText(this.bytes.subarray(this.start, Math.min(this.end, this.start + 2 ** 16)));
  }

  get cell(): string {
    return decodeText(this.bytes.subarray(this.cellStart, this.cellEnd)).trim();
  }

  /**
   * Parses a plain decimal with the decimal mark `mark`, without making a string. Returns NaN if the cell has another
   * form, or if this fast path might round wrongly. With `forFloat32`, only the float32 rounding must be right.
   */
  plainNumber(mark: number, forFloat32: boolean): number {
    const { bytes, cellEnd: end } = this;
    let at = this.cellStart;
    const sign = bytes[at] === MINUS ? -1 : 1;
    if (sign < 0) at++;
    const first = at;
    let digits = 0;
    let power = 0;
    for (; at < end && isDigit(bytes[at]); at++) digits = digits * 10 + (bytes[at] - ZERO);
    if (at === first) return NaN;
    if (at < end && bytes[at] === mark) {
      for (at++; at < end && isDigit(bytes[at]); at++, power--) digits = digits * 10 + (bytes[at] - ZERO);
      if (power === 0) return NaN;
    }
    if (at < end && (bytes[at] === 69 || bytes[at] === 101)) {
      const direction = bytes[++at] === MINUS ? -1 : 1;
      if (direction < 0 || bytes[at] === PLUS) at++;
      if (at >= end) return NaN;
      let exponent = 0;
      for (; at < end && isDigit(bytes[at]); at++) exponent = exponent * 10 + (bytes[at] - ZERO);
      power += direction * exponent;
    }
    if (at < end) return NaN;
    if (digits <= Number.MAX_SAFE_INTEGER && Math.abs(power) < POWERS_OF_TEN.length) {
      return sign * (power < 0 ? digits / POWERS_OF_TEN[-power] : digits * POWERS_OF_TEN[power]);
    }
    if (!forFloat32 || digits > 1e40 || Math.abs(power) > 99) return NaN;
    const near = sign * digits * 10 ** power;
    return Math.fround(near * (1 - 1e-13)) === Math.fround(near * (1 + 1e-13)) ? near : NaN;
  }
}
