import "./inspector.css";
import { Trips } from "../loops/Trips";
import { NodePlan } from "../profile/NodePlan";
import type { NodeInfo } from "../sandbox/protocol";
import { labelOf } from "../state/names";
import { select } from "../state/selection";
import { Formulas } from "./Formulas";
import { NodeFacts } from "./NodeFacts";
import { NodeValues } from "./NodeValues";

/** Titles a node with the author's name for its result or, failing that, with its layer and op. */
function titleOf({ name, layer, op, source, gradientScope }: NodeInfo): string {
  const label = labelOf(`${name}:0`);
  if (/^[\d.@]+$/.test(label)) return `${label} · ${source?.op ?? op}`;
  return label === name && layer !== null && gradientScope === null ? `${layer} · ${op}` : label;
}

export function Inspector({ node }: { node: NodeInfo }) {
  return (
    <section class="pane inspector" aria-label="Inspector">
      <div class="bar">
        <h2 class="code inspected">{titleOf(node)}</h2>
        <button type="button" class="small" aria-label="Close the inspector" onClick={() => select(null)}>
          Close
        </button>
      </div>
      <div class="stack section-body" key={node.name}>
        <NodePlan name={node.name} />
        <Formulas node={node} />
        <Trips node={node} />
        <NodeValues node={node} />
        <NodeFacts node={node} />
      </div>
    </section>
  );
}
