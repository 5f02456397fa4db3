import { computed, useSignal, useSignalEffect } from "@preact/signals";
import { openRequests, stop } from "../state/sandbox";
import { run } from "../state/values";

/** Most work ends sooner, and Stop should not flicker at each keystroke. */
const SLOW_MS = 300;

const busy = computed(() => openRequests.value > 0);

export function RunControls() {
  const slow = useSignal(false);
  useSignalEffect(() => {
    slow.value = false;
    if (!busy.value) return;
    const timer = setTimeout(() => (slow.value = true), SLOW_MS);
    return () => clearTimeout(timer);
  });
  return (
    <>
      <button type="button" disabled={!slow.value} onClick={stop}>
        Stop
      </button>
      <button type="button" class="primary" title="Run the graph (Ctrl+Enter)" onClick={() => run()}>
        Run
      </button>
    </>
  );
}
