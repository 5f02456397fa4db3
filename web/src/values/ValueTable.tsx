import { useState } from "preact/hooks";
import type { Summary } from "../sandbox/running";
import { formatElement } from "../ui/format";
import { type Grid, isNonFinite, upTo } from "./grid";
import { cssColour, heat } from "./heat";
import { IndexField } from "./IndexField";

const WINDOW = 12;
const TINT = 0.3;

export const fitsTable = ({ rows, columns }: Grid): boolean => rows <= WINDOW && columns <= WINDOW;

const windowFrom = (first: number, length: number) => upTo(Math.min(WINDOW, length - first)).map((i) => first + i);

interface Props {
  grid: Grid;
  summary: Summary;
  headed: boolean;
  digits?: number | undefined;
}

/** Shows a grid as a table. A large grid shows a window of rows and columns, which the user can move. */
export function ValueTable({ grid, summary, headed, digits }: Props) {
  const [top, setTop] = useState(0);
  const [left, setLeft] = useState(0);
  const columns = windowFrom(left, grid.columns);
  const rowHeads = headed && grid.rows > 1;

  function cell(row: number, column: number) {
    const element = grid.at(row, column);
    const tinted = grid.dtype.includes("float") && !isNonFinite(element);
    return (
      <td
        key={column}
        class={isNonFinite(element) ? "non-finite" : undefined}
        style={tinted ? { background: cssColour(heat(Number(element), summary), TINT) } : undefined}
      >
        {formatElement(element, grid.dtype, digits)}
      </td>
    );
  }

  return (
    <>
      {!fitsTable(grid) && (
        <div class="controls">
          {grid.rows > WINDOW && <IndexField label="From row" value={top} length={grid.rows} onChange={setTop} />}
          {grid.columns > WINDOW && (
            <IndexField label="From column" value={left} length={grid.columns} onChange={setLeft} />
          )}
        </div>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table is scrolled with the keyboard */}
      <div class="tensor" tabIndex={0}>
        <table>
          {headed && (
            <thead>
              <tr>
                {rowHeads && <th aria-label="Row" />}
                {columns.map((column) => (
                  <th key={column} scope="col">
                    {column}
                  </th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {windowFrom(top, grid.rows).map((row) => (
              <tr key={row}>
                {rowHeads && <th scope="row">{row}</th>}
                {columns.map((column) => cell(row, column))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
