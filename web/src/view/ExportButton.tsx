import type { RefObject } from "preact";
import { download } from "../files/download";
import { exportsWeights, GRAPH_FORMATS, hasVariables, saveGraph, saveOnnx } from "../files/save";
import { toProblem } from "../rpc/problem";
import { graph } from "../state/graph";
import { notify } from "../state/notice";
import { view } from "../state/panes";
import { PICTURE_FORMATS } from "./export-image";

export function ExportButton({ scene }: { scene: RefObject<SVGGElement | null> }) {
  async function savePicture({ name, make }: (typeof PICTURE_FORMATS)[number]) {
    if (!scene.current) return;
    notify(null);
    try {
      download(`graph.${name.toLowerCase()}`, await make(scene.current));
    } catch (error) {
      notify(toProblem(error).message, "problem");
    }
  }

  const item = (name: string, meaning: string, save: () => Promise<void>, disabled = false) => (
    <button
      key={name}
      type="button"
      class="quiet"
      popovertarget="exports"
      aria-label={`Export ${name}`}
      disabled={disabled}
      onClick={save}
    >
      <strong>{name}</strong> <span class="muted">{meaning}</span>
    </button>
  );

  return (
    <div class="tools">
      <button type="button" popovertarget="exports" disabled={graph.value.nodes.length === 0}>
        Export
      </button>
      <div id="exports" class="exports" popover="auto">
        {PICTURE_FORMATS.map((format) =>
          item(format.name, "the drawing", () => savePicture(format), view.value === "Layers"),
        )}
        {item(".onnx", "the results, for any runtime", saveOnnx)}
        {GRAPH_FORMATS.map((format) => item(format.extension, format.meaning, () => saveGraph(format)))}
        {hasVariables.value && (
          <label class="export-weights" title="Write the weights in as constants, so that the graph runs on its own">
            <input
              type="checkbox"
              checked={exportsWeights.value}
              onChange={({ currentTarget }) => (exportsWeights.value = currentTarget.checked)}
            />
            Weights in the export
          </label>
        )}
      </div>
    </div>
  );
}
