/** Recognises the files in which people keep models that gradscope cannot open, and says how to export them. */

const FROM_KERAS = `Export the model from Keras, and open the folder that this writes:

    import keras
    model = keras.saving.load_model("model.keras")
    model.export("exported")
`;

const FROM_KERAS_WEIGHTS = `Build the model in Keras, export it, and open the folder that this writes:

    model.load_weights("model.weights.h5")
    model.export("exported")
`;

/** Returns instructions for exporting from PyTorch. The options keep each weight unchanged and under its own name. */
const exportFromPyTorch = (
  load: string,
  options = "optimize=False",
) => `Export the model to ONNX, and open the file that this writes:

    import torch
    ${load}
    torch.onnx.export(model.eval(), (example_input,), "model.onnx", ${options})
`;

const latin1 = (bytes: Uint8Array): string => new TextDecoder("latin1").decode(bytes);

/** Identifies a zip archive by the names of its files, which it lists at its end. */
function explainArchive(bytes: Uint8Array): string {
  const listing = latin1(bytes.subarray(0, 2 ** 16)) + latin1(bytes.subarray(-(2 ** 20)));
  if (listing.includes("model.weights.")) return `This is a .keras file, which holds no graph. ${FROM_KERAS}`;
  if (listing.includes("constants.pkl")) {
    const lines = exportFromPyTorch('model = torch.jit.load("model.pt")', "dynamo=False, do_constant_folding=False");
    return `This is a TorchScript file. ${lines}`;
  }
  if (listing.includes("archive_format") || listing.includes("serialized_exported_program")) {
    const lines = exportFromPyTorch('model = torch.export.load("model.pt2").module()').replace(".eval()", "");
    return `This is a torch.export file. ${lines}`;
  }
  if (listing.includes("data.pkl")) return PYTORCH_WEIGHTS;
  return "This is a zip archive; unpack it first.";
}

const PYTORCH_WEIGHTS = `This is a PyTorch file, which holds no graph. ${exportFromPyTorch(
  'model.load_state_dict(torch.load("model.pt"))',
)}`;

/** Says what a file is and how to convert it. Returns undefined if the format is not recognised. */
export function explainUnsupportedFormat(bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 16));
  if (head.startsWith("\x89HDF")) {
    return latin1(bytes.subarray(0, 2 ** 22)).includes("model_config")
      ? `This is a Keras HDF5 file, which holds no graph. ${FROM_KERAS.replace("model.keras", "model.h5")}`
      : `This is an HDF5 file, which holds weights but no graph. ${FROM_KERAS_WEIGHTS}`;
  }
  if (head.startsWith("PK\x03\x04")) return explainArchive(bytes);
  // Before version 1.6, PyTorch wrote a pickle that starts with this number.
  if (head.startsWith("\x80\x02\x8a\x0al\xfc\x9cF")) return PYTORCH_WEIGHTS;
  if (head.startsWith('\0\0\0\0{"', 4)) {
    const load = 'model.load_state_dict(safetensors.torch.load_file("model.safetensors"))';
    const lines = exportFromPyTorch(load).replace("import torch", "import safetensors.torch, torch");
    return `This is a safetensors file, which holds weights but no graph. ${lines}`;
  }
  if (/^version \S+git-lfs/.test(latin1(bytes.subarray(0, 64))))
    return "This is a Git LFS pointer; fetch the file with `git lfs pull`.";
  if (head.startsWith("\x1f\x8b")) return "This is a gzip file; unpack it first.";
  if (head.startsWith("TFL3", 4)) return "This is a TensorFlow Lite model; open the model that it was converted from.";
  return undefined;
}
