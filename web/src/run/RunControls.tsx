import { computed, useSignal, useSignalEffect } from "@preact/signals";
import { diagnose } from "../diagnosis/request";
import { panel, showPanel } from "../state/panes";
import { openRequests, stop } from "../state/sandbox";
import { run } from "../state/values";
import { pause, trainingState } from "../training/progress";

/** Stop is enabled only after this delay, so that it does not flicker at each keystroke. */
const SLOW_MS = 300;

const busy = computed(() => openRequests.value > 0);

export function runAndShow(): Promise<void> {
  showPanel("Run");
  return run();
}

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
      <button
        type="button"
        disabled={!slow.value && !trainingState.value.playing.value}
        onClick={slow.value ? stop : pause}
      >
        Stop
      </button>
      <button
        type="button"
        class={panel.value === "Diagnose" ? "" : "primary"}
        title="Run the graph (Ctrl+Enter)"
        onClick={runAndShow}
      >
        Run
      </button>
      <button
        type="button"
        class={panel.value === "Diagnose" ? "primary" : ""}
        title="Run a loss and its gradients, and name the layer at fault"
        onClick={diagnose}
      >
        Diagnose
      </button>
    </>
  );
}
