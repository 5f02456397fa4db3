import type { ComponentChildren } from "preact";
import { nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { graph } from "../state/graph";
import { derivativeLabel, resultLabels } from "../state/names";
import { NodeLink } from "../ui/NodeLink";
import { ShortList } from "../ui/ShortList";
import { useAttributes } from "./attributes";

type Fact = [term: string, detail: ComponentChildren];

const MAX_LINKS = 6;

function links(names: string[]) {
  const items = names.map((name, index) => <NodeLink key={`${index} ${name}`} name={name} />);
  return names.length > 0 && <ShortList items={items} most={MAX_LINKS} />;
}

const namesWhere = (test: (node: NodeInfo) => boolean) => graph.value.nodes.filter(test).map(({ name }) => name);

/** Lists facts, and leaves out the empty ones. */
function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, detail]) => detail)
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
  const { texts = {}, colocation = [] } = useAttributes(node) ?? {};
  const attrs = Object.entries(texts);
  // A backward loop or branch is listed once, without the nodes inside it.
  const mine = graph.value.nodes.filter(({ origin }) => origin === node.name);
  const made = mine.filter(({ name }) => !mine.some((other) => other.box && name.startsWith(`${other.name}/`)));
  const knownAs = graph.value.named.filter(
    ({ name, output }) => nodeOf(output) === node.name && nodeOf(name) !== node.name,
  );
  const answers = call && resultLabels(call).filter((_, index) => nodeOf(call.results[index] ?? "") === node.name);
  return (
    <>
      <Facts
        facts={[
          ["Name", node.name],
          ["Known as", knownAs.map(({ name }) => name).join(", ")],
          ["Layer", node.layer],
          ["Op", node.op],
          ["ONNX node", node.source && [node.source.op, node.source.name].filter(Boolean).join(", ")],
          ["Python line", node.source?.line],
          ["Serves", call?.kind === "gradient" && node.derivativeOf && derivativeLabel(call.ys, node.derivativeOf)],
          ["Result", answers?.join(", ")],
          ["Made for", node.origin && links([node.origin])],
          ["Inside", node.owner && links([node.owner])],
          ["Starts as", node.argument && links([node.argument])],
          ["Inputs", links(node.inputs)],
          ["Runs after", links(node.controlInputs)],
          ["Device", node.device],
          ["Assigned to", node.assignedDevice],
          ["Colocation", links(colocation)],
          ["Script line", node.line],
          ["Read by", links(namesWhere(({ inputs }) => inputs.some((input) => nodeOf(input) === node.name)))],
          [
            "Gradients",
            links([...made.filter(({ box }) => box), ...made.filter(({ box }) => !box)].map(({ name }) => name)),
          ],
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
