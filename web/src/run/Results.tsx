import { computed } from "@preact/signals";
import { WhyNonFinite } from "../explain/WhyNonFinite";
import { shortName } from "../sandbox/names";
import { graph } from "../state/graph";
import { failures, outputValue, runProblem, steps } from "../state/values";
import { formatDerivative } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";
import { ProblemNote } from "../ui/ProblemNote";
import { Glance } from "../values/Glance";

const MOST_RESULTS = 12;
const MOST_FAILURES = 3;

/** The ends of the forward graph, the ys and the gradients. */
const results = computed(() => {
  const { nodes, gradientCalls } = graph.value;
  const forward = nodes.filter(({ gradientCall, owner }) => gradientCall === null && owner === null);
  const used = new Set(forward.flatMap(({ inputs }) => inputs));
  const ends = forward
    .filter(({ role, outputs }) => role !== "constant" && !outputs.some(({ name }) => used.has(name)))
    .flatMap(({ outputs }) => outputs.map(({ name }) => name));
  // A gradient that is differentiated again is listed once, as a gradient.
  const gradients = new Set(gradientCalls.flatMap(({ results }) => results));
  const values = new Set([...gradientCalls.flatMap(({ ys }) => ys.filter((y) => !gradients.has(y))), ...ends]);
  return [
    ...Array.from(values, (output) => ({ output, label: shortName(output), scope: "" })),
    ...gradientCalls.flatMap(({ ys, xs, results, scope }) =>
      results.map((output, index) => ({ output, label: formatDerivative(ys, xs[index] ?? ""), scope })),
    ),
  ];
});

export function Results() {
  const computedResults = results.value.flatMap((result) => {
    const value = outputValue(result.output);
    return value ? [{ ...result, value }] : [];
  });
  const unshownFailures = failures.value.length - MOST_FAILURES;
  return (
    <div class="stack">
      <h3>Results</h3>
      <ProblemNote problem={runProblem.value} />
      {failures.value.slice(0, MOST_FAILURES).map((failure) => (
        <div key={failure.node}>
          <NodeLink name={failure.node} />
          <ProblemNote problem={failure} />
        </div>
      ))}
      {unshownFailures > 0 && <p class="muted">The drawing marks {unshownFailures} more that failed.</p>}
      {steps.value.length === 0 && !runProblem.value && <p class="muted">Press Run to give every node its value.</p>}
      <ul class="stack results" aria-label="Results">
        {computedResults.slice(-MOST_RESULTS).map(({ output, label, scope, value }) => (
          <li key={`${scope} ${label}`} data-output={output}>
            <span>
              <NodeLink name={output} label={label} /> <span class="type muted">{scope}</span>
            </span>
            <Glance value={value} />
            <WhyNonFinite output={output} value={value} />
          </li>
        ))}
      </ul>
      {computedResults.length > MOST_RESULTS && (
        <p class="muted">These are the last {MOST_RESULTS}. Select any node to see its value.</p>
      )}
    </div>
  );
}
