import "./files.css";
import { useSignal } from "@preact/signals";
import { toProblem } from "../rpc/problem";
import { notify } from "../state/notice";
import { sketch } from "../state/sketch";
import { address } from "../storage/autosave";
import { writeLink } from "../storage/link";
import { Dialog } from "../ui/Dialog";
import { EXAMPLE_PREFIX, examples, openExample } from "./examples";
import { chooseFiles } from "./incoming";
import { openFiles } from "./open";
import { Sketches } from "./Sketches";
import { saveSketch } from "./save";

export function FileControls() {
  return (
    <nav class="file-controls" aria-label="Files">
      <ExamplePicker />
      <Sketches />
      <button
        type="button"
        class="quiet"
        title="Open a sketch, a script, or a TensorFlow graph with its checkpoint's files"
        onClick={() => choose({ multiple: true })}
      >
        Open
      </button>
      <button
        type="button"
        class="quiet open-folder"
        title="Open a SavedModel or a checkpoint, with its weights"
        onClick={() => choose({ webkitdirectory: true })}
      >
        Open folder
      </button>
      <button type="button" class="quiet" title="Save the sketch as a file (Ctrl+S)" onClick={saveSketch}>
        Save
      </button>
      <ShareButton />
    </nav>
  );
}

function ExamplePicker() {
  return (
    <select
      class="example-picker"
      aria-label="Examples"
      value={examples.find(({ id }) => address.value === EXAMPLE_PREFIX + id)?.id ?? ""}
      onChange={({ currentTarget }) => openExample(currentTarget.value)}
    >
      <option value="" disabled>
        Examples
      </option>
      {examples.map(({ id, title }) => (
        <option key={id} value={id}>
          {title}
        </option>
      ))}
    </select>
  );
}

async function choose(options: Parameters<typeof chooseFiles>[0]): Promise<void> {
  const files = await chooseFiles(options);
  if (files.length > 0) await openFiles(files);
}

function ShareButton() {
  const link = useSignal<string | null>(null);
  const copied = useSignal(false);

  async function share() {
    copied.value = false;
    try {
      link.value = new URL(writeLink(sketch.value), location.href).href;
      await navigator.clipboard.writeText(link.value);
      copied.value = true;
    } catch (error) {
      // Without the clipboard, the link is still there to be copied by hand.
      if (!link.value) notify(toProblem(error).message, "problem");
    }
  }

  return (
    <>
      <button type="button" class="quiet" title="Copy a link that holds the whole sketch" onClick={share}>
        Share
      </button>
      {link.value && (
        <Dialog title="Share this sketch" onClose={() => (link.value = null)}>
          <input
            aria-label="Link"
            readOnly
            autofocus
            value={link.value}
            onFocus={(e) => e.currentTarget.setSelectionRange(0, e.currentTarget.value.length, "backward")}
          />
          <p role="status">
            <strong>{copied.value ? "Copied." : "Copy this link."}</strong> It holds the script, the typed feeds and the
            opened files. Nothing is uploaded.
            {location.protocol === "file:" && " This page is on your disk, so the link works only on this computer."}
          </p>
        </Dialog>
      )}
    </>
  );
}
