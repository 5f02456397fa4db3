import type { Tensor } from "gradscope";
import type { Summary } from "../sandbox/running";

export const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, length) => size * length, 1);

export const flatten = (index: readonly number[], shape: readonly number[]): number =>
  index.reduce((offset, position, axis) => offset * (shape[axis] ?? 1) + position, 0);

export const unflatten = (offset: number, shape: readonly number[]): number[] =>
  shape.map((length, axis) => Math.floor(offset / sizeOf(shape.slice(axis + 1))) % length);

/** A grid is the last two axes of a tensor, viewed as a matrix. A vector is one row. */
export interface Grid {
  rows: number;
  columns: number;
  dtype: string;
  at(row: number, column: number): unknown;
  indexAt(row: number, column: number): number[];
}

/** `slice` is a position on each axis before the last two. */
export function gridOf({ dtype, shape, data }: Tensor, slice: readonly number[]): Grid {
  const [rows, columns] = [shape.at(-2) ?? 1, shape.at(-1) ?? 1];
  const start = flatten(slice, shape) * rows * columns;
  return {
    rows,
    columns,
    dtype,
    at: (row, column) => data[start + row * columns + column],
    indexAt: (row, column) => (shape.length === 1 ? [column] : [...slice, row, column]),
  };
}

export const isNonFinite = (element: unknown): boolean => typeof element === "number" && !Number.isFinite(element);

export const hasNonFinite = ({ nans, infinities }: Summary): boolean => nans + infinities > 0;
