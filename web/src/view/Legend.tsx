import { diagnose } from "../diagnosis/request";
import { call, chosenCall, diagnosis, gradients, shownCall } from "../state/backprop";
import { graph } from "../state/graph";
import { run } from "../state/values";
import { gradientScale } from "./backprop-marks";

const SCALE_HINT =
  "The norm of the gradient, on a log scale. The thin grey line is the value, and is wider where that is larger.";

function CallChoice() {
  const gradientCalls = graph.value.gradientCalls.filter(({ kind }) => kind === "gradient");
  if (gradientCalls.length + (diagnosis.value ? 1 : 0) < 2) return null;
  return (
    <select
      class="small"
      aria-label="Gradient on show"
      value={call.value?.scope ?? ""}
      onChange={({ currentTarget }) => (chosenCall.value = currentTarget.value || null)}
    >
      {diagnosis.value && <option value="">Gradient: diagnosis</option>}
      {gradientCalls.map(({ scope }) => (
        <option key={scope} value={scope}>
          Gradient: {scope}
        </option>
      ))}
    </select>
  );
}

/** Explains the colours of the Backprop view or, before there is a gradient, offers a button that computes it. */
export function Legend() {
  const { low, high } = gradientScale.value;
  const hasCall = shownCall.value !== null;
  return (
    <div class="legend">
      <CallChoice />
      {gradients.value.size === 0 ? (
        <button type="button" class="small" onClick={() => (hasCall ? run() : diagnose())}>
          {hasCall ? "Run" : "Diagnose"} to see the gradient
        </button>
      ) : (
        <>
          <span title={SCALE_HINT}>
            ↑ gradient 1e{low} <i class="ramp" /> 1e{high}
          </span>
          <span>
            <i class="zero" /> 0
          </span>
          <span>
            <i class="non-finite" /> NaN, ∞
          </span>
        </>
      )}
    </div>
  );
}
