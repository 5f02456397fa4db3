import type { Tensor } from "gradscope";
import Papa from "papaparse";
import { upTo } from "./grid";

/** What a spreadsheet would take for the start of a formula. */
const FORMULA = /^[=+\-@\t\r]/;

/** The shortest decimal that is this float32: 0.1 rather than 0.10000000149011612. */
function shortest(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

/** A vector is a column. With more axes, the last runs across and all the others down. */
export function toCsv({ dtype, shape, data }: Tensor): string {
  const width = shape.length > 1 ? (shape.at(-1) ?? 1) : 1;
  const cell = (element: unknown) => {
    if (dtype === "float32") return shortest(Number(element));
    return dtype === "bool" ? Boolean(element) : element;
  };
  const rows = upTo(data.length / width).map((row) => upTo(width).map((column) => cell(data[row * width + column])));
  const csv = Papa.unparse(rows, { escapeFormulae: FORMULA, quotes: dtype === "string" });
  // Without a byte order mark, Excel does not read text as UTF-8.
  return `${dtype === "string" ? Papa.BYTE_ORDER_MARK : ""}${csv}\r\n`;
}
