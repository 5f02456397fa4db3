/** Reads TensorFlow's checkpoints. An index says where each tensor lies, and shards hold the elements. */

import { create, fromBinary } from "@bufbuild/protobuf";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { BundleEntryProto } from "../../generated/tensorflow.js";
import { checkBytes, listOf } from "../arguments.ts";
import { GradscopeError, refuse } from "../errors.ts";
import type { AnyTensorRecord, CheckpointEntryRecord } from "../records.ts";
import { sizeOf } from "../tensor.ts";
import { type Block, blockOf, elementsOf, joinSlices, overlapOf, sliceKey, widthOf } from "./checkpoint-slices.ts";
import { readShape, readTensor } from "./read-tensor.ts";
import { dtypeLabel, schemaOf } from "./schema.ts";
import { checksum, isSortedTable, readSortedTable } from "./sorted-table.ts";

type Bytes = Uint8Array | ArrayBuffer;

export interface Checkpoint {
  /** Holds the contents of the `.index` file. */
  index: Bytes;
  /** Holds the contents of the `.data-00000-of-…` files, in order. */
  shards: Bytes | readonly Bytes[];
  /**
   * Names a saver's restore op, such as `save/restore_all`. By default the saver is chosen by the checkpoint's keys.
   */
  restoreOp?: string;
}

const COPY_AGAIN = "copy or download the checkpoint again";
const OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH";

export class CheckpointReader {
  readonly #entries: Map<string, BundleEntryProto>;
  /** The keys of slices are not text, so this map is keyed by their bytes, joined by commas. */
  readonly #slices: Map<string, BundleEntryProto>;
  readonly #shards: Uint8Array[];
  /** Decoded entries are cached, because several variables may each take a block of the same entry. */
  readonly #decoded = new Map<BundleEntryProto, AnyTensorRecord>();

  constructor(index: unknown, shards: unknown) {
    const { header, entries, slices } = readIndex(checkBytes(index, "the checkpoint's index"));
    this.#entries = entries;
    this.#slices = slices;
    this.#shards = listOf(shards).map((shard) => checkBytes(shard, "a shard"));
    if (header.endianness !== 0) throw new GradscopeError("UNIMPLEMENTED", "the checkpoint is big-endian");
    if (header.numShards !== this.#shards.length) {
      refuse(`the checkpoint has ${header.numShards} .data files, but ${this.#shards.length} came; give all, in order`);
    }
  }

  list(): CheckpointEntryRecord[] {
    const names = this.#variableNames();
    return [...this.#entries].map(([key, { dtype, shape, crc32c }]) => ({
      key,
      dtype,
      shape: sizesOf(key, shape).map(BigInt),
      checksum: crc32c,
      variableName: names.get(key) ?? "",
    }));
  }

  /** Reads a tensor that `list` returned, or one block of it, and joins its slices if it has any. */
  read(key: string, block?: Block): AnyTensorRecord {
    const entry = this.#entries.get(key) as BundleEntryProto;
    const shape = sizesOf(key, entry.shape);
    const whole = { begin: shape.map(() => 0), shape };
    const wanted = block ?? whole;
    const stored =
      entry.slices.length === 0
        ? [{ ...whole, entry }]
        : entry.slices.map((slice) => ({ ...blockOf(slice, shape), entry: this.#slices.get(sliceKey(key, slice)) }));
    const needed = stored.filter((each) => sizeOf(wanted.shape) === 0 || sizeOf(overlapOf(each, wanted).shape) > 0);
    const slices = needed.map(({ begin, shape, entry: part }) => {
      const tensor = part?.dtype === entry.dtype ? this.#decode(key, part) : undefined;
      const isValid =
        tensor &&
        String(tensor.shape) === String(shape) &&
        elementsOf(tensor).length === sizeOf(shape) * widthOf(tensor);
      return isValid ? { begin, tensor } : refuse(`a part of '${key}' is missing from the checkpoint; ${COPY_AGAIN}`);
    });
    return joinSlices(slices, wanted) ?? refuse(`the slices of '${key}' leave out a part of it; ${COPY_AGAIN}`);
  }

  /** Maps checkpoint keys to variable names. Only the object-based checkpoints of TensorFlow 2 record the names. */
  #variableNames(): Map<string, string> {
    const objects = this.#entries.has(OBJECT_GRAPH) ? this.read(OBJECT_GRAPH) : undefined;
    if (objects?.dtype !== "string") return new Map();
    try {
      const { nodes } = fromBinary(schemaOf("TrackableObjectGraph"), objects.data[0] as Uint8Array);
      return new Map(nodes.flatMap(({ attributes }) => attributes.map((each) => [each.checkpointKey, each.fullName])));
    } catch (error) {
      return refuse(`the checkpoint's object graph cannot be read (${(error as Error).message}); ${COPY_AGAIN}`);
    }
  }

  #decode(key: string, entry: BundleEntryProto): AnyTensorRecord {
    const known = this.#decoded.get(entry);
    if (known) return known;
    const start = Number(entry.offset);
    const stored = this.#shards[entry.shardId]?.subarray(start, start + Number(entry.size));
    if (stored?.length !== Number(entry.size)) refuse(`the .data file ends before '${key}' does; ${COPY_AGAIN}`);

    const { content, checksummed } =
      dtypeLabel(entry.dtype) === "DT_STRING" ? splitStrings(entry, stored) : unsplit(stored);
    if (checksum(...checksummed) !== entry.crc32c) {
      refuse(`the checksum of '${key}' is wrong: the .data file is damaged, or of another checkpoint; ${COPY_AGAIN}`);
    }
    const proto = create(schemaOf("TensorProto"), { dtype: entry.dtype, tensorContent: content });
    const tensor = readTensor({ ...proto, ...(entry.shape && { tensorShape: entry.shape }) });
    if (!tensor) refuse(`the checkpoint holds '${key}' as ${dtypeLabel(entry.dtype)}, which gradscope cannot read`);
    this.#decoded.set(entry, tensor);
    return tensor;
  }
}

function sizesOf(key: string, shape: BundleEntryProto["shape"]): readonly number[] {
  const sizes = readShape(shape);
  return sizes && !sizes.includes(-1) ? sizes : refuse(`the shape of '${key}' is invalid; ${COPY_AGAIN}`);
}

function readIndex(file: Uint8Array) {
  if (!isSortedTable(file)) refuse("the checkpoint's index is cut short, or is no .index file; give the whole file");
  try {
    const [[, header], ...rows] = readSortedTable(file);
    const decoder = new TextDecoder();
    const entries = new Map<string, BundleEntryProto>();
    const slices = new Map<string, BundleEntryProto>();
    for (const [key, value] of rows) {
      const entry = fromBinary(schemaOf("BundleEntryProto"), value);
      if (key[0] === 0) slices.set(key.join(), entry);
      else entries.set(decoder.decode(key), entry);
    }
    return { header: fromBinary(schemaOf("BundleHeaderProto"), header), entries, slices };
  } catch (error) {
    return refuse(`the checkpoint's index cannot be read (${(error as Error).message}); ${COPY_AGAIN}`);
  }
}

const unsplit = (stored: Uint8Array) => ({ content: stored, checksummed: [stored] });

/**
 * Separates a string tensor's content from the bytes that its checksum covers. Strings are stored as in a graph, but
 * with an extra checksum after their lengths, and the lengths are checksummed as 32-bit numbers.
 */
function splitStrings({ shape }: BundleEntryProto, stored: Uint8Array): ReturnType<typeof unsplit> {
  const count = sizeOf(readShape(shape) ?? [0]);
  const reader = new BinaryReader(stored);
  try {
    const lengths = Uint32Array.from({ length: Math.min(count, stored.length) }, () => reader.uint32());
    const content = Uint8Array.from([...stored.subarray(0, reader.pos), ...stored.subarray(reader.pos + 4)]);
    return { content, checksummed: [new Uint8Array(lengths.buffer), stored.subarray(reader.pos)] };
  } catch {
    return unsplit(stored); // Damaged, as its checksum will show.
  }
}
