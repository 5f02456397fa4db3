import "./inspector.css";
import { Trips } from "../loops/Trips";
import { NodePlan } from "../profile/NodePlan";
import { selectedNode } from "../state/selection";
import { NodeFacts } from "./NodeFacts";
import { NodeValues } from "./NodeValues";

export function Inspector() {
  const node = selectedNode.value;
  return (
    <section class="inspector" aria-label="Inspector">
      <div class="bar">
        <h2>Inspector</h2>
        {node && <span class="code inspected">{node.name}</span>}
      </div>
      <div class="stack section-body">
        {node ? (
          <>
            <NodePlan name={node.name} />
            <Trips node={node} />
            <NodeValues node={node} />
            <NodeFacts key={node.name} node={node} />
          </>
        ) : (
          <p class="muted">Select a node in the graph to see its inputs, attributes and value.</p>
        )}
      </div>
    </section>
  );
}
