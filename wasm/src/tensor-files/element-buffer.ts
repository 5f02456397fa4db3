/** Gathers elements straight into a tensor's own array, so that a large file needs little more memory than that. */
import { LIMITS } from "../../generated/constants.ts";
import { core } from "../core.ts";
import { arrayTypeOf, findDType, isBigInteger, isHalf, type NumberArray } from "../dtypes.ts";
import { GradscopeError } from "../errors.ts";
import { type DType, type Tensor, tensorFromRecord } from "../tensor.ts";

export const MAX_TENSOR_BYTES = LIMITS.tensorBytes;

export function refuseSize(): never {
  throw new GradscopeError("RESOURCE_EXHAUSTED", "it holds more than the 1 GiB that a tensor may have; split it");
}

/** Limits the number of strings, since each costs hundreds of bytes of JavaScript's heap on its way into the core. */
export function checkStringCount(count: number): void {
  if (count <= 4_000_000) return;
  throw new GradscopeError("RESOURCE_EXHAUSTED", "it holds more than 4,000,000 strings; split it");
}

export class ElementBuffer {
  readonly dtype: DType;
  length = 0;
  readonly #data: NumberArray;
  readonly #isBig: boolean;
  /** Is true for a float dtype, which accepts any number by rounding it. */
  readonly #rounds: boolean;

  /** `capacity` is an upper bound on the number of elements. */
  constructor(dtype: DType, capacity: number) {
    // The core rounds to half precision, and refuses a name that is no dtype.
    const type = dtype === "string" || !findDType(dtype) || isHalf(dtype) ? Float64Array : arrayTypeOf(dtype);
    this.dtype = dtype;
    this.#data = new type(Math.min(capacity, MAX_TENSOR_BYTES / type.BYTES_PER_ELEMENT));
    this.#isBig = isBigInteger(dtype);
    this.#rounds = this.#data instanceof Float32Array || this.#data instanceof Float64Array;
  }

  /** Appends a value, or returns false if the dtype cannot hold it. Floats are rounded. */
  add(given: number | bigint): boolean {
    const data = this.#data;
    if (this.length === data.length) refuseSize();
    if (this.#isBig && typeof given === "number" && !Number.isSafeInteger(given)) return false;
    const value = this.#isBig ? BigInt(given) : given;
    data[this.length] = value;
    if (!this.#rounds && (data[this.length] !== value || (this.dtype === "bool" && value > 1))) return false;
    this.length++;
    return true;
  }

  toTensor(shape: number[]): Tensor {
    const { dtype, length } = this;
    const data = length === this.#data.length ? this.#data : this.#data.slice(0, length);
    if (!(data instanceof Float64Array) || dtype === "float64") return { dtype, shape, data } as Tensor;
    return tensorFromRecord(core().convertValue({ elements: { dtype: "float64", shape, data }, literal: true }, dtype));
  }
}
