/** Patches the wasm binary as it is loaded, so that one build works both with and without threads. */

export type Binary = Uint8Array<ArrayBuffer>;

/** These bytes declare the imported memory: its kind, a flag for "has a maximum", 48 pages, and 65,536 at most. */
const MEMORY_IMPORT = [2, 1, 48, 0x80, 0x80, 4];
const SHARED_WITH_MAXIMUM = 3;
const HEADER_BYTES = 8;
/** These are the ids of the start, data and data count sections. The start function only zeroes parts of the data. */
const DATA_SECTIONS = [8, 11, 12];

export const createMemory = (shared: boolean): WebAssembly.Memory =>
  new WebAssembly.Memory({ initial: 48, maximum: 65536, shared });

/** Returns a copy of the binary that imports a shared memory. */
export function withSharedMemory(binary: Uint8Array): Binary {
  const start = binary.findIndex((_, at) => MEMORY_IMPORT.every((byte, i) => binary[at + i] === byte));
  if (start < 0) throw new Error("it is not the core.wasm of this version");
  return new Uint8Array(binary).fill(SHARED_WITH_MAXIMUM, start + 1, start + 2);
}

/** Returns a copy of the binary without its initial data, which a worker would otherwise write over live memory. */
export function withoutData(binary: Uint8Array): Binary {
  const copy = new Uint8Array(binary);
  let length = HEADER_BYTES;
  for (let start = HEADER_BYTES, end = start; start < binary.length; start = end) {
    // A section is an id, its size in groups of seven bits, and its contents.
    let size = 0;
    do size += (binary[++end] & 0x7f) * 128 ** (end - start - 1);
    while (binary[end] >= 0x80);
    end += 1 + size;
    if (DATA_SECTIONS.includes(binary[start])) continue;
    copy.set(binary.subarray(start, end), length);
    length += end - start;
  }
  return copy.subarray(0, length);
}
