import { nodeOf, shortName } from "../sandbox/names";
import { reveal } from "../state/folding";
import { nodesByName } from "../state/graph";
import { select } from "../state/selection";
import { colourClass } from "./palette";

/** The name of a node or an output. Pressing it selects the node. */
export function NodeLink({ name, label = shortName(name) }: { name: string; label?: string }) {
  const node = nodesByName.value.get(nodeOf(name));
  if (!node) return <span class="code">{label}</span>;
  const show = () => {
    reveal(node.name);
    select(node.name);
  };
  return (
    <button type="button" class={`link ${colourClass(node.gradientCall)}`} onClick={show}>
      {label}
    </button>
  );
}
