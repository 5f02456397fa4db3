/**
 * Makes a repeated `session.run` cost one call into the wasm.
 *
 * A staged run is one set of fetches, feeds and targets that the core has prepared and keeps under an id. On its first
 * run, each feed is converted and copied into a tensor that the core keeps. Every run returns a table with the
 * addresses of those tensors and of the results. On the next run, a feed with the same dtype and shape is written
 * straight to its address, and any other feed is staged again. Results are copied straight out of the wasm's memory.
 */
import { prefixError } from "./arguments.ts";
import { core, memory } from "./core.ts";
import { arrayTypeOf, type FixedWidthDType, findDType, isHalf, listDTypes, type NumberArray } from "./dtypes.ts";
import type { Handle, ValueRecord } from "./native.ts";
import { isTypedFor, sizeOf, type Tensor, tensorFromRecord, toValue } from "./tensor.ts";

/** Results of up to this many elements in all stay in the wasm until the next run, which saves a call to free them. */
const MAX_RETAINED_ELEMENTS = 1 << 14;

/** Finds a dtype by name or number, but only if a typed array can view its elements directly in the wasm's memory. */
function plainDType(key: unknown): FixedWidthDType | undefined {
  const name = findDType(key)?.name;
  return name === "string" || isHalf(name) ? undefined : name;
}

type Views = Record<FixedWidthDType, NumberArray> & { float64: Float64Array };

let views: Views | undefined;
let viewed: Uint8Array | undefined;
/** This table is indexed by a dtype's number. */
const plainDTypes: (FixedWidthDType | undefined)[] = [];
for (const { number } of listDTypes()) plainDTypes[number] = plainDType(number);

/** Returns a view of the wasm's memory for each dtype, and makes the views again after the memory has grown. */
function heap(): Views {
  const bytes = memory();
  if (views && viewed === bytes) return views;
  viewed = bytes;
  const { buffer } = viewed;
  const entries = plainDTypes.flatMap((dtype) => (dtype ? [[dtype, new (arrayTypeOf(dtype))(buffer)]] : []));
  views = Object.fromEntries(entries) as Views;
  return views;
}

export function feedToValue(key: unknown, value: unknown): ValueRecord {
  try {
    return toValue(value);
  } catch (error) {
    throw prefixError(error, `the value fed to ${key}`, String(key).replace(/:\d+$/, ""));
  }
}

/** Tracks the tensor that the core keeps for one feed. */
class StagedFeed {
  /** The address is 0 while there is no tensor to overwrite. */
  address = 0;
  readonly #dtype: FixedWidthDType | undefined;
  #shape: readonly number[] = [];
  #size = 1;

  constructor(dtype: string | null) {
    this.#dtype = plainDType(dtype);
  }

  setShape(shape: readonly number[]): void {
    this.#shape = shape;
    this.#size = sizeOf(shape);
  }

  /** Writes a value in place and returns true, unless the value needs a conversion or has another shape. */
  overwrite(value: unknown): boolean {
    const dtype = this.#dtype;
    if (this.address === 0 || !dtype) return false;
    const view = heap()[dtype] as Float64Array;
    const start = this.address / view.BYTES_PER_ELEMENT;
    if (typeof value === "number") {
      const fits = dtype === "float32" || dtype === "float64" || (dtype === "int32" && (value | 0) === value);
      if (!fits || this.#shape.length > 0) return false;
      view[start] = value;
      return true;
    }
    if (typeof value !== "object" || value === null) return false;
    const { dtype: given, shape, data } = value as Tensor;
    if (given !== dtype || !isTypedFor(dtype, data) || data.length !== this.#size) return false;
    if (!Array.isArray(shape) || !sameItems(shape, this.#shape)) return false;
    view.set(data as Float64Array, start);
    return true;
  }
}

function sameItems(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Holds a run's arguments as the caller gave them, so that a repeat is recognised without resolving any name. */
export interface RunRequest {
  fetches: readonly unknown[];
  feeds: readonly unknown[];
  targets: readonly unknown[];
}

export class StagedRun {
  readonly id: number;
  readonly #request: RunRequest;
  readonly #feeds: StagedFeed[];

  constructor(id: number, request: RunRequest, feedDTypes: (string | null)[]) {
    this.id = id;
    this.#request = request;
    this.#feeds = feedDTypes.map((dtype) => new StagedFeed(dtype));
  }

  matches({ fetches, feeds, targets }: RunRequest): boolean {
    const own = this.#request;
    return sameItems(fetches, own.fetches) && sameItems(feeds, own.feeds) && sameItems(targets, own.targets);
  }

  run(session: Handle, values: readonly unknown[]): Tensor[] {
    const feeds = this.#feeds;
    for (let i = 0; i < feeds.length; i++) {
      const written = feeds[i].overwrite(values[i]);
      // A variable may take over the tensor during the run, so the address is unknown until the run reports it again.
      feeds[i].address = 0;
      if (written) continue;
      const value = feedToValue(this.#request.feeds[i], values[i]);
      core().stageFeed(session, this.id, i, value);
      feeds[i].setShape(value.elements.shape);
    }
    let cursor = core().runStaged(session, this.id) / Float64Array.BYTES_PER_ELEMENT;
    const table = heap().float64;
    for (const feed of feeds) feed.address = table[cursor++];
    return this.#readResults(session, cursor);
  }

  /** Copies out the results, by following the table that wasm/bindings/session.cpp describes. */
  #readResults(session: Handle, start: number): Tensor[] {
    const results: Tensor[] = [];
    let cursor = start;
    let elements = 0;
    for (let i = 0; i < this.#request.fetches.length; i++) {
      const views = heap();
      const table = views.float64;
      const dtype = plainDTypes[table[cursor++]];
      const address = table[cursor++];
      const shape: number[] = [];
      for (let rank = table[cursor++]; rank > 0; rank--) shape.push(table[cursor++]);
      const size = sizeOf(shape);
      elements += size;
      if (dtype) {
        const first = address / views[dtype].BYTES_PER_ELEMENT;
        results.push({ dtype, shape, data: views[dtype].slice(first, first + size) } as Tensor);
      } else {
        results.push(tensorFromRecord(core().copyResult(session, i)));
      }
    }
    if (elements > MAX_RETAINED_ELEMENTS) core().dropResults(session);
    return results;
  }
}
