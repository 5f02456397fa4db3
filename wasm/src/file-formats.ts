/** Gathers the functions that read or write files, so that lazy-formats.ts can load them on first use. */

export { openModel } from "./model/open-model.ts";
export { listOnnxOps } from "./onnx/format.ts";
export { writeOnnx } from "./onnx/write-model.ts";
export { readTensor, writeTensor } from "./tensor-files/index.ts";
export { CheckpointReader } from "./tensorflow/checkpoint.ts";
export { locateModel } from "./tensorflow/locate-model.ts";
export { readGraph } from "./tensorflow/read-graph.ts";
export { writeGraph } from "./tensorflow/write-graph.ts";
