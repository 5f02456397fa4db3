import "./scopes.css";
import { useSignal } from "@preact/signals";
import { formatNodeCount } from "../layout/metrics";
import type { GradientCallInfo } from "../sandbox/protocol";
import { graph, nodesByName } from "../state/graph";
import { resultLabels } from "../state/names";
import { colourClass } from "../ui/colours";
import { NodeLink } from "../ui/NodeLink";
import { ShortList } from "../ui/ShortList";

/** Lists the nodes that each call of `addGradients` or a transform added. */
export function GradientCalls() {
  const calls = graph.value.gradientCalls;
  if (calls.length === 0) return null;
  return (
    <section class="stack gradient-calls" aria-label="What each call added">
      <h3>What each call added</h3>
      {calls.map((call) => (
        <Call key={call.scope} call={call} colour={graph.value.gradientScopes.indexOf(call.scope)} />
      ))}
    </section>
  );
}

function Call({ call, colour }: { call: GradientCallInfo; colour: number }) {
  const open = useSignal(false);
  const { scope, results, nodes } = call;
  const outcomes = resultLabels(call).map((label, index) => (
    <li key={`${index} ${label}`}>
      <span class="code">{label}</span>
      <NodeLink name={results[index] ?? ""} />
    </li>
  ));
  const added = nodes.map((name) => {
    const origin = nodesByName.value.get(name)?.origin;
    return (
      <li key={name}>
        <NodeLink name={name} />
        {origin && <span class="muted">for {origin}</span>}
      </li>
    );
  });
  return (
    <details onToggle={({ currentTarget }) => (open.value = currentTarget.open)}>
      <summary>
        <span class={`code ${colourClass(colour)}`}>{scope}</span>{" "}
        <span class="muted">{formatNodeCount(nodes.length)}</span>
      </summary>
      {open.value && (
        <div class="stack">
          <h3>Gives</h3>
          <ul>{outcomes}</ul>
          <h3>Nodes, in the order made</h3>
          <ul>
            <ShortList items={added} most={30} wrap={(button) => <li>{button}</li>} />
          </ul>
        </div>
      )}
    </details>
  );
}
