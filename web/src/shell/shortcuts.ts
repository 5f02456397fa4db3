import { saveSketch } from "../files/save";
import { paletteOpen } from "../palette/Palette";
import { runAndShow } from "../run/RunControls";

const WITH_CONTROL = new Map<string, () => unknown>([
  ["Enter", runAndShow],
  ["k", () => (paletteOpen.value = true)],
  ["s", saveSketch],
]);

/** Listens for the page-wide shortcuts. It listens in the capture phase, so the editor cannot take the keys first. */
export function listenForShortcuts(): () => void {
  function onKeyDown(event: KeyboardEvent) {
    const action = WITH_CONTROL.get(event.key);
    if (action && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey) {
      event.preventDefault();
      event.stopPropagation();
      action();
    }
  }
  addEventListener("keydown", onKeyDown, true);
  return () => removeEventListener("keydown", onKeyDown, true);
}
