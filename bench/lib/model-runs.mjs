// The models that the benchmarks run, and what they fetch of them.
import { openModel } from "../../dist/index.js";
import { bert, mobileNetV2, resNet18 } from "./networks.mjs";

/** @type {Record<string, () => Uint8Array>} */
export const MODELS = { MobileNetV2: mobileNetV2, "ResNet-18": resNet18, "BERT, 4 layers": () => bert(4) };

/**
 * Opens a model, and adds the gradients of its input and of its weights.
 * @param {Uint8Array} file
 */
export async function withGradients(file) {
  const model = await openModel({ "model.onnx": file });
  const { graph, session, inputs, outputs, layers, weights } = model;
  const loss = outputs.y.sin().sum();
  // Token ids have no gradient, so their embeddings stand in for them.
  const ofInput = graph.addGradients(loss, inputs.x.dtype === "float32" ? inputs.x : layers["embeddings.words"]);
  const ofWeights = graph.addGradients(loss, Object.values(weights));
  return { model, feeds: session.randomFeeds(outputs.y), ofInput, ofWeights };
}
