// Values flow from left to right: from a list into a table for a scatter, and out of a table for a gather.

import { digitsToTellApart, formatElement } from "../ui/format";
import type { Move, Routing } from "./routing";

const CELL_HEIGHT = 22;
const CHARACTER = 6.7;
const HEAD = 26;
const FOOT = 16;
const MIN_WIDTH = 284;
const MIN_SPAN = 44;
const MAX_CHARACTERS = 10;
const STUB = 14;
const TIP = 5;

interface Props {
  routing: Routing;
  gathers: boolean;
  dtype: string;
  tableTitle: string;
  /** This is true if the node failed, as opposed to ignoring indices that are out of range. */
  failed: boolean;
}

function cellText(element: unknown, dtype: string, digits: number): string {
  const text = element === undefined ? "" : formatElement(element, dtype, digits);
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text;
}

const indexText = (index: number[]) => index.join(",");
const widest = (texts: string[]) => CHARACTER * Math.max(1, ...texts.map(({ length }) => length));

export function RoutingFigure({
  routing: { moves, rows, columns, byCell },
  gathers,
  dtype,
  tableTitle,
  failed,
}: Props) {
  const all = [...moves, ...rows].flatMap(({ elements }) => elements);
  const digits = digitsToTellApart(all, dtype, 3);
  const text = (element: unknown) => cellText(element, dtype, digits);
  const cell = Math.max(28, widest(all.map(text)) + 8);
  const chip = Math.max(CELL_HEIGHT, widest(moves.map(({ index }) => indexText(index))) + 12);
  const label = widest(rows.map(({ index }) => indexText(index))) + 8;
  const slice = cell * (moves[0]?.elements.length ?? 1);
  const tableWidth = cell * columns.length;
  const width = Math.max(MIN_WIDTH, slice + 4 + chip + MIN_SPAN + tableWidth + label);

  // Wires to single cells run in lanes between the rows.
  const [movePitch, rowPitch] = [CELL_HEIGHT + 6, CELL_HEIGHT + (byCell ? 16 : 6)];
  const body = Math.max(moves.length * movePitch, rows.length * rowPitch);
  const moveY = (i: number) => HEAD + (body - moves.length * movePitch) / 2 + (i + 0.5) * movePitch;
  const rowY = (i: number) => HEAD + (body - rows.length * rowPitch) / 2 + (i + 1) * rowPitch - CELL_HEIGHT / 2 - 3;
  const listX = gathers ? width - slice : 0;
  const chipX = gathers ? listX - 4 - chip : slice + 4;
  const tableX = gathers ? label : width - label - tableWidth;
  const [listPort, tablePort] = gathers ? [chipX, tableX + tableWidth] : [chipX + chip, tableX];
  const middle = (listPort + tablePort) / 2;

  const tipRight = (x: number, y: number) => `M${x},${y}l${-TIP},-3v6z`;

  function wire({ place }: Move, y: number) {
    if (!place) return <path class="wire" d={`M${listPort},${y}h${STUB}m-4,-4l8,8m0,-8l-8,8`} />;
    const centre = rowY(rows.findIndex(({ row }) => row === place.row));
    const top = centre - CELL_HEIGHT / 2;
    const lane = place.column === null ? centre : top - 10;
    const x = tableX + (columns.indexOf(place.column ?? 0) + 0.5) * cell;
    const curve = `M${listPort},${y}C${middle},${y} ${middle},${lane} ${tablePort},${lane}`;
    const turn = place.column === null ? "" : `H${x + (gathers ? 5 : -5)}Q${x},${lane} ${x},${lane + 5}V${top}`;
    const arrival = place.column === null ? tipRight(tablePort, lane) : `M${x},${top}l-3,${-TIP}h6z`;
    return (
      <>
        <path class="wire" d={curve + turn} />
        <path class="tip" d={gathers ? tipRight(listPort, y) : arrival} />
      </>
    );
  }

  const box = (kind: string, x: number, y: number, boxWidth: number, content: string) => (
    <g key={x} class={kind}>
      <rect
        x={x + 0.5}
        y={y - CELL_HEIGHT / 2}
        width={boxWidth - 1.5}
        height={CELL_HEIGHT}
        rx={kind === "chip" ? 11 : 3}
      />
      <text x={x + boxWidth / 2} y={y}>
        {content}
      </text>
    </g>
  );

  function fateOf({ place, overwritten, hitCount }: Move): string {
    if (!place) return failed ? "bad" : "ignored";
    if (overwritten) return "overwritten";
    return hitCount > 1 ? "repeated" : "single";
  }

  function useOf(row: number, column: number | undefined): string {
    const move = moves.find(({ place }) => place?.row === row && (place.column === null || place.column === column));
    if (!move) return "untouched";
    return move.hitCount > 1 ? "repeated" : "single";
  }

  const [leftTitle, rightTitle] = gathers ? [tableTitle, "index → result"] : ["updates → index", tableTitle];
  const description = moves.map((move) => `${indexText(move.index)} (${fateOf(move)})`).join("; ");
  return (
    <svg
      class="routing"
      viewBox={`0 0 ${width} ${HEAD + body + (byCell ? FOOT : 0)}`}
      role="img"
      aria-label={`Indices: ${description}`}
    >
      <text class="title" y={10}>
        {leftTitle}
      </text>
      <text class="title end" x={width} y={10}>
        {rightTitle}
      </text>
      {rows.map(({ row, index, elements }, i) => (
        <g key={row} data-row={row}>
          {elements.map((element, j) =>
            box(`cell ${useOf(row, columns[j])}`, tableX + j * cell, rowY(i), cell, text(element)),
          )}
          <text class="position" x={gathers ? label / 2 - 2 : width - label / 2 + 2} y={rowY(i)}>
            {indexText(index)}
          </text>
        </g>
      ))}
      {byCell &&
        columns.map((column, j) => (
          <text
            key={column}
            class="position column"
            x={tableX + (j + 0.5) * cell}
            y={rowY(rows.length - 1) + CELL_HEIGHT}
          >
            {column}
          </text>
        ))}
      {moves.map((move, i) => (
        <g key={move.position} class={`move ${fateOf(move)}`}>
          {wire(move, moveY(i))}
          {move.elements.map((element, j) => box("cell", listX + j * cell, moveY(i), cell, text(element)))}
          {box("chip", chipX, moveY(i), chip, indexText(move.index))}
        </g>
      ))}
    </svg>
  );
}
