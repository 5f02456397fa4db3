import type { Tensor } from "gradscope";
import type { Preview, Summary } from "../running";

const PREVIEW_ELEMENTS = 4096;

export function summarize(tensor: Tensor): Summary {
  let [min, max, nans, infinities] = [Infinity, -Infinity, 0, 0];
  for (const element of tensor.dtype === "string" ? [] : tensor.data) {
    const value = Number(element);
    if (Number.isNaN(value)) nans++;
    else if (!Number.isFinite(value)) infinities++;
    else {
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
  }
  return { range: min <= max ? { min, max } : null, nans, infinities };
}

export function preview(tensor: Tensor): Preview {
  return { ...tensor, data: tensor.data.slice(0, PREVIEW_ELEMENTS), summary: summarize(tensor) } as Preview;
}
