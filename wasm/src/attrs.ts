/** Converts node attributes between the values that callers write and the core's tagged records. */
import { checkArray, checkBoolean, checkString, describe, isPlainObject, withErrorPrefix } from "./arguments.ts";
import { core } from "./core.ts";
import { refuse } from "./errors.ts";
import { checkInteger } from "./literal.ts";
import type { OpRecord } from "./native.ts";
import type { AnyTensorRecord, AttrRecord, NodeRecord, TensorRecord } from "./records.ts";
import {
  isTensorObject,
  type Shape,
  shapeFromRecord,
  shapeToRecord,
  type Tensor,
  type TensorLike,
  tensorFromRecord,
  toValue,
} from "./tensor.ts";
import { decodeText, encodeText } from "./text.ts";

/** An opaque attribute comes from a file and is kept without being interpreted. A function reference is one. */
export interface OpaqueAttr {
  readonly summary: string;
}

type Scalar = number | bigint | boolean | string;

/** In an attribute's value, a type is a dtype's name, and an integer is a bigint only if a number cannot hold it. */
export type AttrValue = Scalar | Shape | Tensor | OpaqueAttr | readonly (Scalar | Shape)[];

/** Attributes go by TensorFlow's names. An attribute that can be inferred from the inputs may be left out. */
export type Attrs = Readonly<Record<string, AttrValue | TensorLike | undefined>>;

type Kind = AttrRecord["kind"];

const toReal = (value: unknown) =>
  typeof value === "number" ? value : refuse(`expected a number, not ${describe(value)}`);
const toBytes = (value: unknown) => encodeText(checkString(value, "it"));
const toDType = (value: unknown) => core().dtypeNumber(checkString(value, "a dtype"));

function toTensor(given: unknown, dtype: unknown): AnyTensorRecord {
  const value = toValue(given);
  if (!value.literal) return value.elements;
  return core().convertValue(value, typeof dtype === "string" ? dtype : undefined);
}

function toRecord(kind: Kind, given: unknown, all: Attrs): AttrRecord {
  const list = <T>(convert: (item: unknown) => T) => checkArray(given, "it").map(convert);
  switch (kind) {
    case "integer":
      return { kind, value: checkInteger(given) };
    case "real":
      return { kind, value: toReal(given) };
    case "boolean":
      return { kind, value: checkBoolean(given, "it") };
    case "string":
      return { kind, value: toBytes(given) };
    case "dtype":
      return { kind, value: toDType(given) };
    case "shape":
      return { kind, value: shapeToRecord(given) };
    case "tensor":
      return { kind, value: toTensor(given, all.dtype) };
    case "integers":
      return { kind, value: list(checkInteger) };
    case "reals":
      return { kind, value: list(toReal) };
    case "strings":
      return { kind, value: list(toBytes) };
    case "dtypes":
      return { kind, value: list(toDType) };
    case "shapes":
      return { kind, value: list(shapeToRecord) };
    case "opaque":
      return refuse("only a file can give it");
  }
}

/** Infers the kind of an attribute that the op does not declare, such as `_class`, from its value. */
function guessKind(value: unknown): Kind {
  const isInteger = (item: unknown) => typeof item === "bigint" || Number.isSafeInteger(item);
  if (typeof value === "boolean") return "boolean";
  if (typeof value === "string") return "string";
  if (isInteger(value)) return "integer";
  if (typeof value === "number") return "real";
  if (value === null) return "shape";
  if (isTensorObject(value)) return "tensor";
  if (!Array.isArray(value)) refuse(`no attribute can hold ${describe(value)}`);
  if (value.every((item) => typeof item === "string")) return "strings";
  if (value.some(Array.isArray)) return "shapes";
  if (value.includes(null)) return "shape";
  return value.every(isInteger) ? "integers" : "reals";
}

export function attrsToRecords(attrs: Attrs | undefined, op: OpRecord | undefined): NodeRecord["attrs"] {
  if (attrs === undefined) return [];
  if (!isPlainObject(attrs)) refuse(`attrs must be an object, not ${describe(attrs)}`);
  return Object.entries(attrs)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => {
      const declared = op?.attrs.find((attr) => attr.name === name)?.kind;
      return [name, withErrorPrefix(`attribute ${name}`, () => toRecord(declared ?? guessKind(value), value, attrs))];
    });
}

const fromInteger = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
const fromDType = (value: number) => core().dtypeName(value) ?? "unknown";

/** Returns the shortest decimal that rounds to this float32, so that 0.2 reads back as 0.2. */
function fromReal(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(rounded), value)) return rounded;
  }
  return value;
}

export function attrFromRecord({ kind, value }: AttrRecord): AttrValue {
  switch (kind) {
    case "integer":
      return fromInteger(value);
    case "real":
      return fromReal(value);
    case "boolean":
      return value;
    case "string":
      return decodeText(value);
    case "dtype":
      return fromDType(value);
    case "shape":
      return shapeFromRecord(value);
    case "tensor":
      return tensorFromRecord(value as TensorRecord);
    case "integers":
      return value.map(fromInteger);
    case "reals":
      return value.map(fromReal);
    case "strings":
      return value.map(decodeText);
    case "dtypes":
      return value.map(fromDType);
    case "shapes":
      return value.map(shapeFromRecord);
    case "opaque":
      return { summary: value.summary };
  }
}
