/** These types carry a dtype from the operands of a builder to its result, and from a fetch to its tensor. */
import type { Output } from "./node.ts";
import type { DType, Tensor } from "./tensor.ts";

/** Gives the dtype that an operand declares. A plain number declares none, and a name or a Node may have any. */
type Declared<T, Depth extends unknown[] = []> =
  T extends Output<infer D>
    ? D
    : T extends { dtype: infer D extends DType }
      ? D
      : T extends number
        ? never
        : T extends boolean
          ? "bool"
          : T extends Float32Array
            ? "float32"
            : T extends Float64Array
              ? "float64"
              : T extends Int32Array
                ? "int32"
                : T extends BigInt64Array
                  ? "int64"
                  : T extends readonly (infer Item)[]
                    ? Depth["length"] extends 5
                      ? DType
                      : Declared<Item, [...Depth, unknown]>
                    : DType;

/** Gives the common dtype of some operands, which is float32 if all are plain numbers. */
export type DTypeOf<Operands> = [Declared<Operands>] extends [never] ? "float32" : Declared<Operands>;

/** Maps a tensor, or a list of tensors, to a list of Outputs with the same dtypes. */
export type OutputsLike<Given> = Given extends readonly unknown[]
  ? { -readonly [Position in keyof Given]: Output<DTypeOf<Given[Position]>> }
  : Output<DTypeOf<Given>>[];

/** Maps a fetch, or a list of fetches, to a list of Tensors with the same dtypes. */
export type TensorsOf<Fetches> = Fetches extends readonly unknown[]
  ? { -readonly [Position in keyof Fetches]: Tensor<DTypeOf<Fetches[Position]>> }
  : Tensor<DTypeOf<Fetches>>[];
