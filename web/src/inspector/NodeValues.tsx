import { signal } from "@preact/signals";
import type { Statistics } from "gradscope";
import { WhyNonFinite } from "../diagnosis/WhyNonFinite";
import type { NodeInfo, OutputInfo } from "../sandbox/protocol";
import { kindOf } from "../scatter/routing";
import { ScatterPicture } from "../scatter/ScatterPicture";
import { shownCall } from "../state/backprop";
import { graph } from "../state/graph";
import { nodeRuns, outputValue, run, runsByNode } from "../state/values";
import { formatType } from "../ui/format";
import { ProblemNote } from "../ui/ProblemNote";
import { totalGradient } from "../view/backprop-marks";
import { GradientView, ValueView } from "./TensorView";

/** The choice of value or gradient persists across selections, so that gradients of different nodes can be compared. */
const showsGradient = signal(false);

/**
 * Finds the shown gradient at an output. If a diagnosis has none there, as at an input, it uses the first gradient call
 * that has this output among its xs.
 */
function gradientAt(output: string): { statistics: Statistics; call: number | null } | undefined {
  const shown = totalGradient(output);
  if (shown) return { statistics: shown, call: shownCall.value };
  if (shownCall.value !== null) return undefined;
  const calls = graph.value.gradientCalls;
  const call = calls.findIndex(({ kind, xs }) => kind === "gradient" && xs.includes(output));
  const statistics = outputValue(calls[call]?.gradients.get(output) ?? "")?.statistics;
  return statistics ? { statistics, call } : undefined;
}

function OutputValue({ output, title }: { output: OutputInfo; title: string }) {
  const value = outputValue(output.name);
  const gradient = gradientAt(output.name);
  const isScalar = gradient?.statistics.count === 1;
  const side = (name: string, isGradient: boolean) => (
    <button
      type="button"
      class="small"
      aria-pressed={showsGradient.value === isGradient}
      onClick={() => (showsGradient.value = isGradient)}
    >
      {name}
    </button>
  );
  return (
    <div class="stack">
      <div class="controls spread">
        <h3>
          {title} · {formatType(value ?? output)}
        </h3>
        {gradient && !isScalar && (
          <span class="segmented">
            {side("Value", false)}
            {side("Gradient", true)}
          </span>
        )}
      </div>
      {value && !(gradient && !isScalar && showsGradient.value) && <ValueView output={output.name} value={value} />}
      {isScalar && <h3>Gradient</h3>}
      {gradient && (isScalar || showsGradient.value) && <GradientView output={output.name} {...gradient} />}
      {value && <WhyNonFinite output={output.name} value={value} />}
    </div>
  );
}

export function NodeValues({ node }: { node: NodeInfo }) {
  const nodeRun = runsByNode.value.get(node.name);
  const leftOut = nodeRuns.value.length > 0 && !nodeRun && node.hiddenBy === null && !node.unsupported;
  const routingKind = kindOf(node.op);
  return (
    <>
      {routingKind && <ScatterPicture node={node} kind={routingKind} />}
      <ProblemNote problem={node.unsupported ? { message: `Unsupported: ${node.unsupported}` } : nodeRun?.problem} />
      {node.warnings.map((warning) => (
        <p class="card" role="note" key={warning}>
          {warning}.
        </p>
      ))}
      {node.outputs.map((output, index) => (
        <OutputValue key={output.name} output={output} title={node.outputs.length > 1 ? `Output ${index}` : "Output"} />
      ))}
      {nodeRuns.value.length > 0 && !nodeRun && node.hiddenBy !== null && (
        <p class="muted">The run, or the trip on show, gave this node no value.</p>
      )}
      {leftOut && (
        <div class="stack">
          <p class="muted">
            The run left this node out: it writes a variable, or needs a node that does or that failed.
          </p>
          <button type="button" onClick={() => run([node.name])}>
            Run this node
          </button>
        </div>
      )}
    </>
  );
}
