import "./scatter.css";
import { useAttributes } from "../inspector/attributes";
import type { NodeInfo } from "../sandbox/protocol";
import { outputValue, runsByNode } from "../state/values";
import { formatShape } from "../ui/format";
import { useWholeValue } from "../values/whole";
import { RoutingFigure } from "./RoutingFigure";
import { type Kind, type Routing, route } from "./routing";

const times = (count: number) => (count === 2 ? "twice" : `${count} times`);

function remarks({ moves, moveCount, cropped }: Routing, { gathers, repeats }: Kind, failed: boolean): string[] {
  const shared = moves.filter(({ hitCount }) => hitCount > 1);
  const fate = repeats ? `the updates ${repeats}` : "the last update overwrites the others";
  const sentences = shared.map(({ index, hitCount }) =>
    gathers
      ? `${formatShape(index)} is read ${times(hitCount)}.`
      : `${formatShape(index)} is hit ${times(hitCount)}: ${fate}.`,
  );
  if (failed && !gathers)
    sentences.splice(0, sentences.length, "The node failed, so nothing was written, not even at the good indices.");
  if (!failed && moves.some(({ place }) => !place)) sentences.push("An index out of range is ignored.");
  if (moves.length < moveCount) sentences.push(`${moves.length} of ${moveCount} indices are drawn.`);
  if (cropped) sentences.push("Some rows or columns are left out.");
  return [...new Set(sentences)];
}

export function ScatterPicture({ node, kind }: { node: NodeInfo; kind: Kind }) {
  const input = (position: number | undefined) => (position === undefined ? undefined : node.inputs[position]);
  const numbers = (output: string | undefined) =>
    Array.from<unknown, number>(outputValue(output ?? "")?.data ?? [], Number);
  const indices = useWholeValue(input(kind.inputs.indices)).tensor;
  const given = useWholeValue(input(kind.inputs.table)).tensor;
  const updates = useWholeValue(input(kind.inputs.updates)).tensor;
  const result = useWholeValue(node.outputs[0]?.name).tensor;
  const [table, list] = kind.gathers ? [given, result] : [result ?? given, updates];
  const dtype = (table ?? list)?.dtype;
  const attributes = useAttributes(node);
  if (!indices || !dtype || !attributes) return null;
  if (Number(attributes.texts.batch_dims ?? 0) !== 0)
    return <p class="type muted">A gather with batch_dims is not drawn.</p>;

  const tableShape = table?.shape ?? numbers(input(kind.inputs.shape));
  const [givenAxis = 0] = numbers(input(kind.inputs.axis));
  const axis = givenAxis < 0 ? givenAxis + tableShape.length : givenAxis;
  const routing = route(kind, { indices, tableShape, axis, table, list });
  if (routing.moves.length === 0) return null;

  const failed = Boolean(runsByNode.value.get(node.name)?.problem);
  const tableTitle = `${table === given && given ? "table" : "result"} ${formatShape(tableShape)}`;
  const sentences = remarks(routing, kind, failed);
  if (axis > 0) sentences.unshift(`Each row is a slice along axis ${axis}.`);
  return (
    <figure class="scatter stack">
      <RoutingFigure routing={routing} gathers={kind.gathers} dtype={dtype} tableTitle={tableTitle} failed={failed} />
      {sentences.length > 0 && <figcaption class="type muted">{sentences.join(" ")}</figcaption>}
    </figure>
  );
}
