import { run } from "../state/values";

/** Keys that work anywhere on the page. They are caught on the way down, before the editor can take them. */
export function listenForShortcuts(): () => void {
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      event.stopPropagation();
      void run();
    }
  }
  addEventListener("keydown", onKeyDown, true);
  return () => removeEventListener("keydown", onKeyDown, true);
}
