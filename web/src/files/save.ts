import { computed, signal } from "@preact/signals";
import { toProblem } from "../rpc/problem";
import { nodeOf } from "../sandbox/names";
import { ensureBuilt, graph, nodesByName, outputInfo, requireWorkingScript } from "../state/graph";
import { labelOf } from "../state/names";
import { notify } from "../state/notice";
import { results } from "../state/results";
import { ask } from "../state/sandbox";
import { loadedPath, sketch } from "../state/sketch";
import { readFeeds } from "../state/values";
import { fileBytes, titleOf, writeSketch } from "../storage/format";
import { download, downloadBytes } from "./download";

/** A saved sketch's files grow by a third as base64, and must still fit in one string. */
const MAX_FILE_MEGABYTES = 256;

export function saveSketch(): void {
  const fits = fileBytes(sketch.value) <= MAX_FILE_MEGABYTES * 2 ** 20;
  if (!fits)
    notify(`Files of over ${MAX_FILE_MEGABYTES} MB are left out. Open them again after the sketch.`, "problem");
  const { script, files, missing } = sketch.value;
  const lacking = new Set(
    [loadedPath(script) ?? [], ...(missing?.keys() ?? [])].flat().filter((path) => !files.has(path)),
  );
  if (lacking.size > 0)
    notify(
      `The sketch is saved without ${[...lacking].join(", ")}, which is not open. ` +
        "Drop that on the page, and save again.",
      "problem",
    );
  const text = writeSketch(fits ? sketch.value : { ...sketch.value, files: new Map() });
  const words = titleOf(sketch.value.script).match(/[\p{L}\p{N}]+/gu) ?? ["sketch"];
  download(`${words.join("-").toLowerCase()}.gradscope.json`, new Blob([text, "\n"], { type: "application/json" }));
}

export const GRAPH_FORMATS = [
  { extension: ".pb", format: "binary", meaning: "the graph, for TensorFlow" },
  { extension: ".pbtxt", format: "text", meaning: "the same, as text" },
] as const;

export const hasVariables = computed(() => graph.value.nodes.some(({ kind }) => kind === "variable"));

/** If this is true, an exported graph includes the values of its variables. */
export const exportsWeights = signal(true);

export async function saveGraph({
  extension,
  format,
}: {
  extension: string;
  format: "binary" | "text";
}): Promise<void> {
  await ensureBuilt();
  const withWeights = hasVariables.value && exportsWeights.value;
  try {
    requireWorkingScript();
    const { bytes, warnings } = await ask("writeGraph", {
      format,
      withWeights,
      feeds: withWeights ? await readFeeds() : [],
    });
    downloadBytes(`graph${extension}`, bytes);
    const notes = warnings.map(({ node, reason }) => `\n${node}: ${reason}`).join("");
    notify(notes ? `The graph is saved, but TensorFlow may not run all of it.${notes}` : null, "problem");
  } catch (error) {
    const { message, code } = toProblem(error);
    const remedy =
      withWeights && code ? "\nTo export the graph without its weights, untick Weights in the export." : "";
    notify(`Cannot export the graph. ${message}${remedy}`, "problem");
  }
}

/** Lists the results of a run under names that suit an ONNX file. The gradient for `x` is named `x_grad`. */
function onnxOutputs(): [name: string, output: string][] {
  const { gradientCalls, feeds } = graph.value;
  const preferredNames = new Map(
    gradientCalls.flatMap(({ kind, ys, xs, results }) =>
      results.map(
        (output, i) =>
          [output, `${labelOf((kind === "jvp" ? ys : xs)[i] ?? "")}_${kind === "gradient" ? "grad" : kind}`] as const,
      ),
    ),
  );
  const taken = new Set(feeds.map(({ name }) => labelOf(name)));
  // An initialiser or an optimiser's update also has no readers, but it is not a result.
  const wanted = results.value.filter(
    ({ output }) =>
      !nodesByName.value.get(nodeOf(output))?.writes &&
      !["resource", "variant"].includes(outputInfo(output)?.dtype ?? ""),
  );
  return [...new Set(wanted.map(({ output }) => output))].map((output) => {
    const preferred = preferredNames.get(output) ?? labelOf(output);
    let name = preferred;
    for (let count = 2; taken.has(name); count++) name = `${preferred}_${count}`;
    taken.add(name);
    return [name, output];
  });
}

export async function saveOnnx(): Promise<void> {
  await ensureBuilt();
  try {
    requireWorkingScript();
    const outputs = onnxOutputs();
    downloadBytes("graph.onnx", await ask("writeOnnx", { outputs, feeds: await readFeeds() }));
    notify(`The file's outputs are ${outputs.map(([name]) => name).join(", ")}.`);
  } catch (error) {
    notify(`Cannot export the graph. ${toProblem(error).message}`, "problem");
  }
}
