import { useSignal } from "@preact/signals";
import { sketchOf } from "../state/current";
import { currentId, show, showStored } from "../storage/autosave";
import { titleOf } from "../storage/format";
import { entries, remove, type StoredSketch, storedText } from "../storage/sketch-store";
import { Dialog } from "../ui/Dialog";
import { download } from "./download";

const BLANK = "// Untitled\n// Type s. to list the ops, or press Add op.\n\n";

const formatTime = (time: number) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const downloadStored = (id: string) => download("unopened.gradscope.json", new Blob([storedText(id) ?? ""]));

export function Sketches() {
  const listed = useSignal<StoredSketch[] | null>(null);
  /**
   * Maps each deleted sketch to its undo function. A deleted sketch keeps its row, so a double click deletes only one.
   */
  const deleted = useSignal<ReadonlyMap<string, () => void>>(new Map());

  function close() {
    listed.value = null;
    deleted.value = new Map();
  }

  /** Reads the entry afresh, since another tab may have changed it while the list was open. */
  async function open(id: string) {
    const sketch = entries().find((entry) => entry.id === id)?.sketch;
    if (sketch) await showStored(id, sketch);
    listed.value = sketch ? null : entries();
  }

  function start() {
    show(sketchOf(BLANK));
    close();
  }

  function deleteOrRestore(id: string) {
    const next = new Map(deleted.value);
    const undo = next.get(id);
    if (undo) {
      undo();
      next.delete(id);
    } else {
      const [putBack, wasOpen] = [remove(id), currentId.value === id];
      if (wasOpen) currentId.value = null;
      next.set(id, () => {
        putBack();
        if (wasOpen) currentId.value = id;
      });
    }
    deleted.value = next;
  }

  return (
    <>
      <button type="button" class="quiet" onClick={() => (listed.value = entries())}>
        Sketches
      </button>
      {listed.value && (
        <Dialog title="Your sketches" onClose={close}>
          <p class="muted">Whatever you edit is kept here, in this browser, under the title on its first line.</p>
          <ul class="sketch-list">
            {listed.value.map((entry) => (
              <li key={entry.id}>
                {deleted.value.has(entry.id) ? (
                  <p class="muted sketch-entry" role="status">
                    Deleted {entry.sketch && <s>{titleOf(entry.sketch.script)}</s>}
                  </p>
                ) : entry.sketch ? (
                  <button type="button" class="quiet sketch-entry" onClick={() => open(entry.id)}>
                    <strong>{titleOf(entry.sketch.script)}</strong>
                    <span class="muted">{entry.id === currentId.value ? "Open now" : formatTime(entry.savedAt)}</span>
                  </button>
                ) : (
                  <>
                    <p class="muted sketch-entry">This one cannot be opened. {entry.why}</p>
                    <button
                      type="button"
                      class="quiet"
                      title="Save it as it is stored"
                      onClick={() => downloadStored(entry.id)}
                    >
                      Download
                    </button>
                  </>
                )}
                <button type="button" class="quiet" onClick={() => deleteOrRestore(entry.id)}>
                  {deleted.value.has(entry.id) ? "Undo" : "Delete"}
                </button>
              </li>
            ))}
          </ul>
          <p>
            <button type="button" onClick={start}>
              New sketch
            </button>
          </p>
        </Dialog>
      )}
    </>
  );
}
