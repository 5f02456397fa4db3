/** Reads the sorted table in a checkpoint's `.index` file. The layout is LevelDB's, without compression. */

import { BinaryReader } from "@bufbuild/protobuf/wire";
import crc32c from "crc-32/crc32c.js";

const FOOTER_BYTES = 48;
const MAGIC_NUMBER = 0xdb4775248b80fb57n;

type Row = [key: Uint8Array, value: Uint8Array];

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Computes a CRC-32C, and masks it as TensorFlow does. */
export function checksum(...parts: Uint8Array[]): number {
  const crc = parts.reduce((soFar, part) => crc32c.buf(part, soFar), 0);
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;
}

export function isSortedTable(file: Uint8Array): boolean {
  return file.length >= FOOTER_BYTES && viewOf(file).getBigUint64(file.length - 8, true) === MAGIC_NUMBER;
}

/** Returns every row, in key order. Throws a plain Error if the table is damaged. */
export function readSortedTable(file: Uint8Array): Row[] {
  const footer = new BinaryReader(file.subarray(-FOOTER_BYTES));
  readBlock(file, footer); // The block of metadata, which is empty.
  return readBlock(file, footer).flatMap(([, location]) => readBlock(file, new BinaryReader(location)));
}

/** Reads one block. A block holds rows, restart offsets and their count; a compression flag and a checksum follow. */
function readBlock(file: Uint8Array, location: BinaryReader): Row[] {
  const start = Number(location.uint64());
  const end = start + Number(location.uint64());
  const view = viewOf(file);
  if (checksum(file.subarray(start, end + 1)) !== view.getUint32(end + 1, true)) throw new Error("wrong checksum");
  if (file[end] !== 0) throw new Error("compressed block");
  const searchBytes = 4 * (view.getUint32(end - 4, true) + 1);
  return readRows(file.subarray(start, end - searchBytes));
}

/** Decodes rows whose keys are prefix-compressed: each key stores only where it differs from the previous key. */
function readRows(bytes: Uint8Array): Row[] {
  const reader = new BinaryReader(bytes);
  const take = (length: number): Uint8Array => {
    reader.pos += length;
    return bytes.subarray(reader.pos - length, reader.pos);
  };
  const rows: Row[] = [];
  let key = new Uint8Array();
  while (reader.pos < reader.len) {
    const [shared, own, valueLength] = [reader.uint32(), reader.uint32(), reader.uint32()];
    key = Uint8Array.from([...key.subarray(0, shared), ...take(own)]);
    rows.push([key, take(valueLength)]);
  }
  return rows;
}
