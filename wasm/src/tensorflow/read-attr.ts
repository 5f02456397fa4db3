import { toBinary } from "@bufbuild/protobuf";
import type { AttrValue, AttrValue_ListValue } from "../../generated/tensorflow.js";
import type { AttrRecord } from "../records.ts";
import { describeTensor, readShape, readTensor } from "./read-tensor.ts";
import { schemaOf } from "./schema.ts";

/** Converts an attribute to a record. A value that the core cannot represent is kept as opaque bytes. */
export function readAttr(attr: AttrValue): AttrRecord {
  return (
    interpret(attr) ?? {
      kind: "opaque",
      value: { bytes: toBinary(schemaOf("AttrValue"), attr), summary: summarise(attr) },
    }
  );
}

/** Returns whether `readAttr` would lose information, which happens when a shape has names for its axes. */
export function losesDetail({ value: attr }: AttrValue): boolean {
  const shapes = attr.case === "list" ? attr.value.shape : attr.case === "shape" ? [attr.value] : [];
  return shapes.some(({ dim }) => dim.some(({ name }) => name !== ""));
}

function interpret({ value: attr }: AttrValue): AttrRecord | undefined {
  switch (attr.case) {
    case "s":
      return { kind: "string", value: attr.value };
    case "i":
      return { kind: "integer", value: attr.value };
    case "f":
      return { kind: "real", value: attr.value };
    case "b":
      return { kind: "boolean", value: attr.value };
    case "type":
      return { kind: "dtype", value: attr.value };
    case "shape": {
      const value = readShape(attr.value);
      return value === undefined ? undefined : { kind: "shape", value };
    }
    case "tensor": {
      const value = readTensor(attr.value);
      return value && { kind: "tensor", value };
    }
    case "list":
      return interpretList(attr.value);
    default:
      return undefined;
  }
}

function interpretList({ s, i, f, b, type, shape, tensor, func }: AttrValue_ListValue): AttrRecord | undefined {
  const length = [s, i, f, b, type, shape, tensor, func].reduce((sum, items) => sum + items.length, 0);
  if (i.length === length) return { kind: "integers", value: i };
  if (s.length === length) return { kind: "strings", value: s };
  if (f.length === length) return { kind: "reals", value: f };
  if (type.length === length) return { kind: "dtypes", value: type };
  if (shape.length !== length) return undefined;
  const shapes = shape.map(readShape);
  return shapes.every((item) => item !== undefined) ? { kind: "shapes", value: shapes } : undefined;
}

function summarise({ value: attr }: AttrValue): string {
  switch (attr.case) {
    case "func":
      return attr.value.name;
    case "placeholder":
      return `$${attr.value}`;
    case "tensor":
      return describeTensor(attr.value);
    case "shape":
      return "an invalid shape";
    case "list": {
      const { b, func, tensor } = attr.value;
      const items = [...b, ...func.map(({ name }) => name), ...tensor.map(describeTensor)];
      return items.length > 0 ? `[${items.join(", ")}]` : "an invalid list";
    }
    default:
      return "";
  }
}
