/** Prints all the output of the commands, and escapes control characters, which names from a file may contain. */
import { fstatSync, writeFileSync } from "node:fs";
import type { Output, Shape } from "gradscope";
import { Failure } from "./failure.ts";
import { causeOf } from "./files.ts";

/** Matches the characters that would move the cursor, start an escape sequence or reorder a line. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Escapes unprintable characters with JSON's syntax, so that printed JSON keeps its meaning. */
const printable = (line: string): string =>
  line.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Writes to stdout. A redirected file is written directly, because Node's stream ignores a short write to it. */
export function printText(text: string): void {
  try {
    if (fstatSync(process.stdout.fd).isFile()) writeFileSync(process.stdout.fd, text);
    else process.stdout.write(text);
  } catch (error) {
    throw new Failure("output", `cannot print the output: ${causeOf(error, "its file is gone")}`);
  }
}

export function printLines(lines: readonly string[]): void {
  printText(lines.map((line) => `${printable(line)}\n`).join(""));
}

export function printJson(value: object): void {
  printLines([JSON.stringify(value)]);
}

export function printWarning(message: string): void {
  process.stderr.write(`warning: ${printable(message)}\n`);
}

export function printError(message: string, details: readonly string[] = []): void {
  const lines = [`error: ${message}`, ...(details.length > 0 ? [""] : []), ...details.map((line) => `    ${line}`)];
  process.stderr.write(lines.map((line) => `${printable(line)}\n`).join(""));
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const describeShape = (shape: Shape): string => (shape ? `[${shape.map((size) => size ?? "?")}]` : "[...]");

export const describeType = ({ dtype, shape }: Pick<Output, "dtype" | "shape">): string =>
  `${dtype ?? "?"} ${describeShape(shape)}`;

/** Breaks a text at its spaces into lines of about 100 columns. */
export const wrap = (text: string, indent = ""): string[] =>
  (text.match(/\S.{0,97}(?=\s|$)|\S+/gs) ?? []).map((line) => indent + line.trimEnd());

/** A cell longer than this overflows its column, so that one long name does not widen every row. */
const MAX_COLUMN_WIDTH = 48;

export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [i, { length }] of row.entries()) {
      if (length <= MAX_COLUMN_WIDTH) widths[i] = Math.max(widths[i] ?? 0, length);
    }
  }
  const pad = (cell: string, i: number) => cell.padEnd(widths[i] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}
