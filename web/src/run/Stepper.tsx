import { graph } from "../state/graph";
import { derivativeLabel } from "../state/names";
import { outputValue } from "../state/values";
import { NodeLink } from "../ui/NodeLink";
import { CompactValue } from "../values/CompactValue";
import { ChainRule } from "./ChainRule";
import { goToStep, position, stepBy, stepSequence, stopStepping } from "./stepping";

function StepButtons() {
  return (
    <span class="segmented">
      <button
        type="button"
        class="small"
        aria-label="Step back"
        aria-keyshortcuts=","
        title="Previous node ( , )"
        onClick={() => stepBy(-1)}
      >
        ‹
      </button>
      <button
        type="button"
        class="small"
        aria-label="Step forward"
        aria-keyshortcuts="."
        title="Next node ( . )"
        onClick={() => stepBy(1)}
      >
        Step ›
      </button>
    </span>
  );
}

function CurrentStep() {
  const step = stepSequence.value[position.value];
  if (!step) return null;
  const { node, isBack } = step;
  const call = node.gradientCall === null ? undefined : graph.value.gradientCalls[node.gradientCall];
  const value = outputValue(node.name);
  return (
    <div class="card stack current-step">
      <div class="controls spread">
        <h3>
          {node.gradientScope === null && !isBack ? "Forward" : "Backward"} · {position.value + 1} of{" "}
          {stepSequence.value.length}
        </h3>
        <button type="button" class="small" aria-keyshortcuts="Escape" onClick={stopStepping}>
          Done
        </button>
      </div>
      <input
        type="range"
        class="slider"
        aria-label="Step"
        aria-valuetext={node.name}
        max={stepSequence.value.length - 1}
        value={position.value}
        onInput={(event) => goToStep(event.currentTarget.valueAsNumber)}
      />
      <div class="controls spread" role="status" aria-label="Current step">
        <span>
          <NodeLink name={node.name} />{" "}
          <span class="type muted">
            {call?.kind === "gradient" && node.derivativeOf
              ? `for ${derivativeLabel(call.ys, node.derivativeOf)}`
              : node.op}
          </span>
        </span>
        {value && !isBack && <CompactValue key={node.name} value={value} />}
      </div>
      {isBack && <ChainRule node={node} />}
    </div>
  );
}

/** The buttons stand above the step, so that they stay under the pointer as it changes. */
export function Stepper() {
  return (
    <>
      <div class="controls spread">
        <h3>Node by node</h3>
        <StepButtons />
      </div>
      <CurrentStep />
    </>
  );
}
