/** Gathers the functions that read or write files, so that lazy-formats.ts can load them on first use. */
export { CheckpointReader } from "./formats/checkpoint.ts";
export { locateModel } from "./formats/locate-model.ts";
export { readGraph } from "./formats/read-graph.ts";
export { writeGraph } from "./formats/write-graph.ts";
export { openModel } from "./model/open-model.ts";
export { listOnnxOps } from "./onnx/format.ts";
export { writeOnnx } from "./onnx/write-model.ts";
export { readTensor, writeTensor } from "./tensor-files/index.ts";
