/** Formats tensors for printing. Each element is spelt as in the module's JSON format. */
import { type Tensor, writeTensor } from "gradscope";

export function tensorToJson(tensor: Tensor): Pick<Tensor, "dtype" | "shape"> & { data: unknown[] } {
  return JSON.parse(new TextDecoder().decode(writeTensor(tensor, { format: "json" })));
}

/** Formats a tensor as nested brackets with one row on each line, in a form that `--feed` can read back. */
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
