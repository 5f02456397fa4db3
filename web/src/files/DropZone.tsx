import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { toProblem } from "../rpc/problem";
import { labelOf } from "../state/names";
import { notify } from "../state/notice";
import { droppedFiles } from "./incoming";
import { openFeed, openFiles } from "./open";

const EVENTS = ["dragenter", "dragover", "dragleave", "drop"] as const;

const feedAt = ({ target }: DragEvent) =>
  target instanceof Element ? target.closest<HTMLElement>("[data-feed]")?.dataset.feed : undefined;

async function take(transfer: DataTransfer, feed: string | undefined): Promise<void> {
  try {
    const files = await droppedFiles(transfer);
    await (feed && files[0] && files.length === 1 ? openFeed(feed, files[0]) : openFiles(files));
  } catch (error) {
    notify(`Cannot read what was dropped. ${toProblem(error).message}`, "problem");
  }
}

/** Accepts files dropped anywhere on the page. It listens in the capture phase, so the editor cannot paste them. */
export function DropZone() {
  const hint = useSignal<string | null>(null);
  useEffect(() => {
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      const feed = feedAt(event);
      const over = event.type === "dragover" || event.type === "dragenter" || event.relatedTarget !== null;
      const text = feed ? `Drop to feed ${labelOf(feed)}` : "Drop a model's files or folder, or a sketch";
      hint.value = over ? text : null;
      if (event.type === "drop") void take(event.dataTransfer, feed);
    }
    for (const type of EVENTS) addEventListener(type, onDrag, true);
    return () => {
      for (const type of EVENTS) removeEventListener(type, onDrag, true);
    };
  }, []);
  return hint.value === null ? null : (
    <div class="drop-zone">
      <p>{hint.value}</p>
    </div>
  );
}
