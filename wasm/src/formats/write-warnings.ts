/** What gradscope runs but TensorFlow 2.19 refuses, or runs differently. */

import type { NodeWiring } from "../native.ts";
import type { Node, Output } from "../node.ts";

export interface WriteWarning {
  /** The node's name. */
  node: string;
  reason: string;
}

const MISSING_OPS = ["ScatterNdMul", "ScatterNdDiv"];
const NEED_TWO_TENSORS = ["Concat", "ConcatV2", "ConcatOffset"];

/** The dtypes of `T` that we compute with and TensorFlow's CPU kernels lack. */
const MISSING_KERNELS: Readonly<Record<string, readonly string[] | undefined>> = {
  AvgPool3D: ["float64"],
  AvgPool3DGrad: ["float64"],
  BatchToSpaceND: ["bool", "string"],
  Conv2DBackpropFilter: ["int32"],
  MatrixBandPart: ["string"],
  MaxPool3D: ["float64"],
  MaxPool3DGrad: ["float64"],
  MaxPool3DGradGrad: ["float64"],
  ResizeNearestNeighborGrad: ["int64"],
  SpaceToBatchND: ["bool", "string"],
};

/** Why TensorFlow would not run a node that we built as we do; undefined if it would. */
export function findObjection(node: Node, wiring: NodeWiring, isInBody: boolean): string | undefined {
  const { op } = node;
  const inputs = wiring.inputs.map((id) => node.state.output(id));
  if (MISSING_OPS.includes(op)) {
    return `TensorFlow has no op ${op}, and refuses the whole file; use GatherNd and ScatterNdUpdate`;
  }
  if (NEED_TWO_TENSORS.includes(op) && inputs.length === 2) {
    return `TensorFlow refuses a ${op} of one tensor, and the whole file with it; use the tensor itself`;
  }
  if (scatterIndices(op, inputs)?.shape?.length === 1) {
    return "TensorFlow refuses rank-1 scatter indices, or applies only the first; give them the shape [n, 1]";
  }
  if (MISSING_KERNELS[op]?.includes(node.attrs.T as string)) {
    return `TensorFlow has no CPU kernel for ${op} on ${node.attrs.T}; cast to float32 first`;
  }
  if (isInBody && wiring.writes && wiring.bodies.length === 0 && inputs[0].dtype !== "resource") {
    return "TensorFlow cannot write a VariableV2 inside a loop, branch or function; use a resource variable";
  }
  if (isInBody && op === "Placeholder") {
    return "TensorFlow cannot feed a placeholder inside a loop, branch or function; make it outside";
  }
  return undefined;
}

function scatterIndices(op: string, inputs: readonly Output[]): Output | undefined {
  if (op === "ScatterNd") return inputs[0];
  return /^(Resource)?ScatterNd|^TensorScatter/.test(op) ? inputs[1] : undefined;
}
