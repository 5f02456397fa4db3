import { graph } from "../state/graph";
import { runsByNode } from "../state/values";
import { formatTrips } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";
import { ShortList } from "../ui/ShortList";

/** Lists the loops of the last run, with their trip counts and links to their nodes. */
export function LoopList() {
  const items = graph.value.nodes.flatMap(({ name: node }) => {
    const trips = runsByNode.value.get(node)?.trips;
    return trips === undefined
      ? []
      : [
          <li key={node}>
            <NodeLink name={node} label={node.split("/").slice(-2).join("/")} />
            <span class="type muted">{formatTrips(trips)}</span>
          </li>,
        ];
  });
  if (items.length === 0) return null;
  return (
    <div class="stack">
      <h3>Loops</h3>
      <ul class="results" aria-label="Loops">
        <ShortList items={items} most={5} wrap={(button) => <li>{button}</li>} />
      </ul>
    </div>
  );
}
