/** Results as they are printed. The module's JSON settles how each element is spelt. */
import { type Tensor, writeTensor } from "gradscope";

export function tensorToJson(tensor: Tensor): Pick<Tensor, "dtype" | "shape"> & { data: unknown[] } {
  return JSON.parse(new TextDecoder().decode(writeTensor(tensor, { format: "json" })));
}

/** Nested brackets with a row on each line, which `--feed` reads back. */
export function tensorToLines(tensor: Tensor): string[] {
  const { dtype, shape, data } = tensorToJson(tensor);
  if (data.length === 0) return ["[]"];
  const cells = data.map((element) => (dtype === "string" ? JSON.stringify(element) : String(element)));
  const nest = (axis: number, start: number, size: number): string => {
    if (axis === shape.length) return cells[start];
    const step = size / shape[axis];
    const parts = Array.from({ length: shape[axis] }, (_, i) => nest(axis + 1, start + i * step, step));
    return `[${parts.join(axis === shape.length - 1 ? ", " : `,\n${" ".repeat(axis + 1)}`)}]`;
  };
  return nest(0, 0, cells.length).split("\n");
}
