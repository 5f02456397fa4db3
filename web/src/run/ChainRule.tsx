// Shows the chain rule at a forward node: its upstream gradient, and its contribution to each input's gradient.

import type { Statistics } from "gradscope";
import { Fragment } from "preact";
import { nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { call, diagnosis, gradients, shownCall, shownYs } from "../state/backprop";
import { outcome } from "../state/current";
import { nodesByName, outputInfo } from "../state/graph";
import { derivativeLabel, labelOf } from "../state/names";
import { ask } from "../state/sandbox";
import { outputValue } from "../state/values";
import { formatElement, formatShape } from "../ui/format";
import { useAsync } from "../ui/use-async";
import { formatGradient } from "../view/log-scale";

interface Contribution {
  node: string;
  input: string;
  /** Null means that the contribution is zero. */
  statistics: Statistics | null;
  summedAxes: readonly number[];
}

function contributions(): Contribution[] {
  if (call.value) {
    return call.value.contributions.map(({ node, input, gradient, summedAxes }) => ({
      node,
      input,
      summedAxes,
      statistics: (gradient && outputValue(gradient)?.statistics) || null,
    }));
  }
  return [...(diagnosis.value?.tensors.values() ?? [])].flatMap(({ output, contributions }) =>
    contributions.map(([node, statistics]) => ({ node, input: output, statistics, summedAxes: [] })),
  );
}

const shapeOf = (output: string) => outputValue(output)?.shape ?? outputInfo(output)?.shape ?? null;
const isScalar = (output: string) => shapeOf(output)?.length === 0;
const formatShare = (statistics: Statistics | null | undefined) => (statistics ? formatGradient(statistics) : "0");

/** Shows a tensor's gradient as the sum of the contributions from the nodes that read it. */
function UpstreamGradient({ output, shares }: { output: string; shares: Contribution[] }) {
  const isY = shownYs.value.includes(output);
  const terms = [...(isY ? ["seed"] : []), ...shares.map(({ statistics }) => formatShare(statistics))];
  const sum = terms.length > 1 && isScalar(output) ? `${terms.join(" + ").replaceAll("+ -", "− ")} = ` : "";
  return (
    <p>
      {derivativeLabel(shownYs.value, output)} = {sum}
      <span class="contribution">{formatShare(gradients.value.get(output))}</span>
      {terms.length > 1 && (
        <span class="type muted">
          {" "}
          where the paths from {shares.map(({ node }) => labelOf(`${node}:0`)).join(" and ")} meet
        </span>
      )}
      {isY && terms.length === 1 && <span class="type muted"> is the seed</span>}
    </p>
  );
}

export function ChainRule({ node: { name, outputs } }: { node: NodeInfo }) {
  const all = contributions();
  const reached = outputs.map((output) => output.name).filter((output) => gradients.value.has(output));
  const [output = ""] = reached;
  const given = all.filter(({ node, input }) => node === name && nodesByName.value.has(nodeOf(input)));
  const isInNumbers = reached.length === 1 && isScalar(output) && given.every(({ input }) => isScalar(input));
  const index = shownCall.value;
  const { value: slopes = [] } = useAsync(
    () => (isInNumbers && index !== null ? ask("localDerivatives", { call: index, node: name }) : undefined),
    [name, index, outcome.value],
  );

  function row({ input, statistics, summedAxes: axes }: Contribution, position: number) {
    const slope = slopes[position] ?? null;
    const cells = isInNumbers
      ? [
          formatShare(gradients.value.get(output)),
          slope === null ? "→" : "×",
          slope === null ? "its rule" : formatElement(slope, "float64", 4),
          slope === null ? "→" : "=",
        ]
      : [
          reached.map((each) => formatShape(shapeOf(each))).join(" "),
          "→",
          axes.length > 0 ? `sum over ${axes.length > 1 ? "axes" : "axis"} ${axes.join(", ")}` : "its rule",
          "→",
        ];
    return (
      <Fragment key={position}>
        <tr>
          <th colSpan={5}>
            to <span class="code">{labelOf(input)}</span>
            {axes.length > 0 && <span class="muted">, which was broadcast</span>}
          </th>
        </tr>
        <tr>
          {cells.map((cell, column) => (
            <td key={column}>{cell} </td>
          ))}
          <td class="contribution">
            {isInNumbers ? formatShare(statistics) : `${formatShape(shapeOf(input))} ${formatShare(statistics)}`}
          </td>
        </tr>
      </Fragment>
    );
  }

  return (
    <section class="stack" aria-label="Chain rule">
      {reached.map((each) => (
        <UpstreamGradient key={each} output={each} shares={all.filter(({ input }) => input === each)} />
      ))}
      {given.length > 0 && (
        <table class="chain-rule">
          <thead>
            <tr>
              <th>upstream</th>
              <td />
              <th>local</th>
              <td />
              <th>contribution</th>
            </tr>
          </thead>
          <tbody>{given.map(row)}</tbody>
        </table>
      )}
    </section>
  );
}
