// Describes a scatter or a gather as moves between a list of slices and a table. The core computed every value shown.

import type { Tensor } from "gradscope";
import { flatten, sizeOf, unflatten, upTo } from "../values/grid";

const MAX_MOVES = 10;
const MAX_ROWS = 10;
const MAX_COLUMNS = 4;
const MAX_SLICE_COLUMNS = 3;

export interface Kind {
  gathers: boolean;
  /** If this is true, the last axis of the indices addresses several axes of the table. */
  nd: boolean;
  /** This phrase says how updates to the same place combine. It is null if the last update wins. */
  repeats: string | null;
  /** These numbers are positions among the node's inputs. */
  inputs: { indices: number; table?: number; updates?: number; shape?: number; axis?: number };
}

const REPEATS: Record<string, string> = {
  Add: "add up",
  Sub: "are all subtracted",
  Mul: "all multiply it",
  Div: "all divide it",
  Min: "compete, and the least stays",
  Max: "compete, and the greatest stays",
};

export function kindOf(op: string): Kind | null {
  const nd = /Nd|^Tensor/.test(op);
  if (/^(Resource)?Gather(Nd|V2)?$/.test(op)) {
    return { gathers: true, nd, repeats: null, inputs: { table: 0, indices: 1, axis: 2 } };
  }
  const adding = { gathers: false, nd, repeats: "add up" };
  if (op === "ScatterNd") return { ...adding, inputs: { indices: 0, updates: 1, shape: 2 } };
  if (op === "UnsortedSegmentSum") return { ...adding, inputs: { updates: 0, indices: 1, shape: 2 } };
  const [, combiner] = /^(?:Resource|Tensor)?Scatter(?:Nd)?(Update|Add|Sub|Mul|Div|Min|Max)$/.exec(op) ?? [];
  if (!combiner) return null;
  return { gathers: false, nd, repeats: REPEATS[combiner] ?? null, inputs: { table: 0, indices: 1, updates: 2 } };
}

interface Operands {
  indices: Tensor;
  tableShape: readonly number[];
  /** This is the first axis of the table that an index addresses. */
  axis: number;
  /** The table or the list is undefined if it is the output of a node that failed. */
  table: Tensor | undefined;
  list: Tensor | undefined;
}

export interface Move {
  position: number;
  index: number[];
  /** The place is null for an index outside the table. `column` is null if a whole row moves. */
  place: { row: number; column: number | null } | null;
  /** This counts the moves that use the same place, whether or not they are drawn. */
  hitCount: number;
  overwritten: boolean;
  elements: unknown[];
}

/** A routing is the part of a scatter or gather that is drawn. */
export interface Routing {
  moves: Move[];
  moveCount: number;
  rows: { row: number; index: number[]; elements: unknown[] }[];
  columns: number[];
  /** This is true if each index picks a single cell and not a whole row. */
  byCell: boolean;
  /** This is true if some rows or columns are not drawn. */
  cropped: boolean;
}

/** Picks the rows or columns to draw: all of them if there are few, and otherwise the ones in use. */
function positions(length: number, most: number, used: number[]): number[] {
  if (length <= most || used.length === 0) return upTo(Math.min(length, most));
  return [...new Set(used)].sort((a, b) => a - b);
}

/**
 * Counts the axes that an index addresses. A scatter reads a vector of indices as a column, and a gather as one index.
 */
function depthOf({ nd, gathers }: Kind, { shape }: Tensor): number {
  return nd && (gathers || shape.length > 1) ? (shape.at(-1) ?? 1) : 1;
}

export function route(kind: Kind, { indices, tableShape, axis, table, list }: Operands): Routing {
  const depth = depthOf(kind, indices);
  const addressed = tableShape.slice(axis, axis + depth);
  const inner = sizeOf(tableShape.slice(axis + depth));
  const sliceSize = sizeOf(tableShape.slice(0, axis)) * inner;
  const moveCount = depth > 0 ? indices.data.length / depth : 0;
  const byCell = depth > 1 && depth === tableShape.length;
  const rowShape = byCell ? addressed.slice(0, -1) : addressed;
  const width = byCell ? (addressed.at(-1) ?? 1) : sliceSize;

  const indexAt = (position: number) => upTo(depth).map((part) => Number(indices.data[position * depth + part]));
  const targets = upTo(moveCount).map((position) => {
    const index = indexAt(position);
    return index.every((part, i) => part >= 0 && part < (addressed[i] ?? 0)) ? flatten(index, addressed) : null;
  });
  const elementOf = (tensor: Tensor | undefined, slices: number, slice: number, column: number) =>
    tensor?.data[
      tensor.shape.length === 0 ? 0 : (Math.floor(column / inner) * slices + slice) * inner + (column % inner)
    ];
  const sliceColumns = upTo(Math.min(sliceSize, MAX_SLICE_COLUMNS));

  const drawn = upTo(Math.min(moveCount, MAX_MOVES));
  const firstBad = targets.indexOf(null);
  if (firstBad >= MAX_MOVES) drawn.push(firstBad);
  const placeOf = (target: number) =>
    byCell ? { row: Math.floor(target / width), column: target % width } : { row: target, column: null };
  const moves = drawn.map((position): Move => {
    const target = targets[position] ?? null;
    const replaces = !kind.gathers && kind.repeats === null;
    return {
      position,
      index: indexAt(position),
      place: target === null ? null : placeOf(target),
      hitCount: target === null ? 0 : targets.filter((other) => other === target).length,
      overwritten: replaces && target !== null && targets.lastIndexOf(target) > position,
      elements: sliceColumns.map((column) => elementOf(list, moveCount, position, column)),
    };
  });

  const places = moves.flatMap(({ place }) => place ?? []);
  const columns = byCell
    ? positions(
        width,
        MAX_COLUMNS,
        places.map(({ column }) => column ?? 0),
      )
    : sliceColumns;
  const rows = positions(
    sizeOf(rowShape),
    MAX_ROWS,
    places.map(({ row }) => row),
  ).map((row) => ({
    row,
    index: unflatten(row, rowShape),
    elements: columns.map((column) =>
      byCell ? table?.data[row * width + column] : elementOf(table, sizeOf(rowShape), row, column),
    ),
  }));
  return { moves, moveCount, rows, columns, byCell, cropped: rows.length < sizeOf(rowShape) || columns.length < width };
}
