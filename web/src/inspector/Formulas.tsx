import type { NodeInfo } from "../sandbox/protocol";
import { labelOf } from "../state/names";
import { ask } from "../state/sandbox";
import { useAsync } from "../ui/use-async";

/** Shows the formulas for what a node computes and for its gradient rule. */
export function Formulas({ node }: { node: NodeInfo }) {
  const { value: formulas } = useAsync(() => ask("formulas", node.name), [node]);
  if (!formulas) return null;
  return (
    <section class="formulas" aria-label="Rule">
      <p>{formulas.forward}</p>
      {formulas.backward.map(({ input, symbol, formula }) => (
        <p key={input}>
          <span class="contribution">{formula}</span>{" "}
          <span class="muted">
            with {symbol} for {labelOf(node.inputs[input] ?? "")}
          </span>
        </p>
      ))}
    </section>
  );
}
