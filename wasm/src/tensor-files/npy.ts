/** Reads and writes NumPy's .npy files. */
import { dump, parse } from "npyjs";
import { isBigInteger, listDTypes } from "../dtypes.ts";
import { refuse } from "../errors.ts";
import { type DType, isTypedFor, sizeOf, storedBytes, type Tensor } from "../tensor.ts";
import { decodeText } from "../text.ts";
import { type Element, fromElements, toTensor } from "./elements.ts";

const MAGIC = [0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59];
const NEWLINE = 10;
const MAX_HEADER_BYTES = 1 << 16;
const DESCRIPTION = /'descr'\s*:\s*('([<>|=])([a-zA-Z])(\d*)[^']*')/d;

/** NumPy names a type by the first letter of its kind, and its width. It has no bfloat16. */
function dtypeOfCode(code: string): DType | undefined {
  return listDTypes().find(({ name, kind, width }) => kind[0] + width === code && width > 0 && name !== "bfloat16")
    ?.name;
}

const REFUSED: Record<string, string> = { c: "complex numbers", O: "pickled objects", M: "dates", m: "durations" };

export const isNpy = (bytes: Uint8Array): boolean => MAGIC.every((byte, i) => bytes[i] === byte);

const refuseDamaged = (): never => refuse("the .npy file is cut short or damaged; save it again with numpy.save");

/** Copies a file into a form that npyjs can read: little-endian, and with text declared as integer code units. */
function normalise(bytes: Uint8Array) {
  const start = bytes.indexOf(NEWLINE, 12) + 1;
  if (start === 0 || start > MAX_HEADER_BYTES) refuseDamaged();
  const header = String.fromCharCode(...bytes.subarray(0, start));
  const match = DESCRIPTION.exec(header);
  if (!match?.indices?.[1]) {
    if (!/'descr'\s*:\s*\[/.test(header)) refuseDamaged();
    refuse("the .npy file holds records with named fields; save one field as a plain array");
  }
  const [, description, order, kind, size] = match;
  const unit = { U: "u4", S: "u1" }[kind] ?? kind + size;
  const dtype = dtypeOfCode(unit);
  if (!dtype) {
    refuse(
      `the .npy file holds ${REFUSED[kind] ?? `elements of type ${description}`}; convert it with .astype("float32")`,
    );
  }
  const copy = new Uint8Array(bytes);
  copy.set(new TextEncoder().encode(`'<${unit}'`.padEnd(description.length)), match.indices[1][0]);
  const width = Number(unit[1]);
  if (order === ">") for (let at = start; at < copy.length; at += width) copy.subarray(at, at + width).reverse();
  const isText = kind === "U" || kind === "S";
  return {
    buffer: copy.buffer,
    dtype: isText ? "string" : dtype,
    unitsEach: isText ? Number(size) : 1,
  } as const;
}

function parseWhole(buffer: ArrayBuffer, unitsEach: number) {
  try {
    const array = parse(buffer);
    const units = array.data as unknown as ArrayLike<Element>;
    const isWhole = array.shape.every(Number.isSafeInteger) && units.length === sizeOf(array.shape) * unitsEach;
    if (isWhole && unitsEach > 0) return { ...array, units };
  } catch {
    // The library's RangeErrors all mean that the lengths do not add up.
  }
  return refuseDamaged();
}

function toStrings(units: Uint8Array | Uint32Array, unitsEach: number): string[] {
  const character = (point: number) => (point <= 0x10ffff ? String.fromCodePoint(point) : refuseDamaged());
  return Array.from({ length: units.length / unitsEach }, (_, i) => {
    const padded = units.subarray(i * unitsEach, (i + 1) * unitsEach);
    const own = padded.subarray(0, padded.findLastIndex(Boolean) + 1);
    return own instanceof Uint8Array ? decodeText(own) : Array.from(own, character).join("");
  });
}

function toRowMajor(columnMajor: Element[], shape: number[]): Element[] {
  const strides = shape.map((_, axis) => sizeOf(shape.slice(0, axis)));
  return columnMajor.map((_, position) => {
    let source = 0;
    for (let axis = shape.length - 1, rest = position; axis >= 0; axis--) {
      source += (rest % shape[axis]) * strides[axis];
      rest = Math.floor(rest / shape[axis]);
    }
    return columnMajor[source];
  });
}

export function readNpy(bytes: Uint8Array, wanted?: DType): Tensor {
  if (!isNpy(bytes)) refuse("this is not a .npy file; write one with numpy.save");
  const { buffer, dtype, unitsEach } = normalise(bytes);
  const { units, shape, fortranOrder } = parseWhole(buffer, unitsEach);
  const target = wanted ?? dtype;
  if (isTypedFor(target, units) && target === dtype && !fortranOrder)
    return toTensor({ dtype: target, shape, data: units } as Tensor);

  let elements = dtype === "string" ? toStrings(units as Uint32Array, unitsEach) : Array.from(units);
  if (fortranOrder) elements = toRowMajor(elements, shape);
  const needsEveryDigit = isBigInteger(dtype) && isBigInteger(target);
  if (dtype !== "string" && !needsEveryDigit) elements = elements.map(Number);
  return fromElements(elements, shape, target);
}

/** Writes a .npy file. NumPy has no bfloat16, so that dtype is written as float32. */
export function writeNpy(tensor: Tensor): Uint8Array {
  const { dtype, shape, data } = tensor;
  if (dtype === "float16")
    return new Uint8Array(dump(new Uint16Array(storedBytes(tensor).buffer), shape, { dtype: "f2" }));
  if (dtype !== "string") return new Uint8Array(dump(data, shape, dtype === "bool" ? { dtype: "b1" } : {}));
  const strings = data.map((text) => Array.from(text, (character) => character.codePointAt(0) ?? 0));
  const longest = strings.reduce((most, points) => Math.max(most, points.length), 1);
  const padded = new Uint32Array(strings.length * longest);
  for (const [i, points] of strings.entries()) padded.set(points, i * longest);
  return new Uint8Array(dump(padded, shape, { dtype: `U${longest}` }));
}
