import type { Tensor } from "gradscope";

const MAX_ITEMS = 12;
const MAX_CHARACTERS = 200;

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);

const isTensor = (value: object): value is Tensor => "dtype" in value && "shape" in value && "data" in value;

function text(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  if (isList(value)) {
    const items = Array.from({ length: Math.min(value.length, MAX_ITEMS) }, (_, index) => text(value[index]));
    return `[${items.join(", ")}${value.length > MAX_ITEMS ? ", …" : ""}]`;
  }
  if (isTensor(value)) return value.shape.length === 0 ? text(value.data[0]) : text(value.data);
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${key}: ${text(item)}`)
    .join(", ")} }`;
}

/** Formats an attribute or a feed in a line or two, however large it is. */
export function shortText(value: unknown): string {
  const whole = text(value);
  return whole.length > MAX_CHARACTERS ? `${whole.slice(0, MAX_CHARACTERS)}…` : whole;
}
