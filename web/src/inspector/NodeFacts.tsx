import type { ComponentChildren } from "preact";
import type { NodeInfo } from "../sandbox/protocol";
import { graph } from "../state/graph";
import { formatDerivative } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";

type Fact = [term: string, detail: ComponentChildren];

const links = (names: string[]) => names.map((name, index) => <NodeLink key={`${index} ${name}`} name={name} />);

/** Leaves out the facts that have nothing to say. */
function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, detail]) => (Array.isArray(detail) ? detail.length > 0 : detail))
        .map(([term, detail]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd class="code">{detail}</dd>
          </div>
        ))}
    </dl>
  );
}

export function NodeFacts({ node }: { node: NodeInfo }) {
  const call = node.gradientCall === null ? undefined : graph.value.gradientCalls[node.gradientCall];
  const attrs = Object.entries(node.attrs);
  return (
    <>
      <Facts
        facts={[
          ["Name", node.name],
          ["Op", node.op],
          ["Serves", call && node.derivativeOf && formatDerivative(call.ys, node.derivativeOf)],
          ["Made for", node.origin && links([node.origin])],
          ["Inputs", links(node.inputs)],
          ["Runs after", links(node.controlInputs)],
          ["Device", node.device],
          ["Assigned to", node.assignedDevice],
          ["Script line", node.line],
        ]}
      />
      {attrs.length > 0 && (
        <div class="stack">
          <h3>Attributes</h3>
          <Facts facts={attrs} />
        </div>
      )}
    </>
  );
}
