import { nodeOf } from "../sandbox/names";
import { nodesByName } from "../state/graph";
import { showNode } from "../state/highlight";
import { labelOf } from "../state/names";
import { colourClass } from "./colours";

/** Shows the name of a node or an output as a link that selects the node. */
export function NodeLink({
  name,
  label = name === nodeOf(name) ? name : labelOf(name),
}: {
  name: string;
  label?: string;
}) {
  const node = nodesByName.value.get(nodeOf(name));
  if (!node) return <span class="code">{label}</span>;
  return (
    <button type="button" class={`link ${colourClass(node.gradientScope)}`} onClick={() => showNode(node.name)}>
      {label}
    </button>
  );
}
