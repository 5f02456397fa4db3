import { WhyNonFinite } from "../diagnosis/WhyNonFinite";
import type { Preview } from "../sandbox/running";
import { graph } from "../state/graph";
import { isHiddenAsUnused, signature } from "../state/model";
import { results } from "../state/results";
import { failures, nodeRuns, outputValue, runProblem } from "../state/values";
import { NodeLink } from "../ui/NodeLink";
import { ProblemNote } from "../ui/ProblemNote";
import { ShortList } from "../ui/ShortList";
import { CompactValue } from "../values/CompactValue";

const MAX_RESULTS = 12;
const MAX_FAILURES = 3;
const MAX_WARNINGS = 2;

/** A float32 gradient below this size counts as zero plus rounding error. */
const ROUNDING = 1e-7;

const isFlat = ({ summary: { range, nans, infinities } }: Preview) =>
  range !== null && nans + infinities === 0 && Math.max(-range.min, range.max) < ROUNDING;

/** Rewrites a warning's advice for the page, where options are set in the script and files are dropped. */
const withRemedy = (warning: string) =>
  warning
    .replace(/choose with tags$/, 'choose in the script, with load(file, { tags: ["…"] })')
    .replace(/choose with signature$/, 'choose in the script, with load(file, { signature: "…" })')
    .replace(
      "Open it with its checkpoint",
      "Drop the model's whole folder on the page, or the graph with its checkpoint",
    );

/** Shows each distinct warning once, with warnings about unused nodes last. The inspector shows each node's own. */
export function Warnings() {
  const warned = graph.value.nodes.filter(({ warnings }) => warnings.length > 0);
  const places = new Map<string, string[]>();
  for (const { name, outputs, warnings } of warned.sort(
    (a, b) => Number(isHiddenAsUnused(a.name)) - Number(isHiddenAsUnused(b.name)),
  )) {
    for (const warning of warnings) places.set(warning, [...(places.get(warning) ?? []), outputs[0]?.name ?? name]);
  }
  const notes = Array.from(places, ([warning, [first = "", ...others]]) => (
    <p class="card" role="note" key={warning}>
      <NodeLink name={first} />
      {others.length > 0 && ` and ${others.length} more`}: {withRemedy(warning)}.
    </p>
  ));
  return <ShortList items={notes} most={MAX_WARNINGS} />;
}

export function Results() {
  const computedResults = results.value.flatMap((result) => {
    const value = outputValue(result.output);
    return value ? [{ ...result, value }] : [];
  });
  const unshownFailures = failures.value.length - MAX_FAILURES;
  return (
    <div class="stack">
      <h3>Results</h3>
      <Warnings />
      <ProblemNote problem={runProblem.value} />
      {failures.value.slice(0, MAX_FAILURES).map((failure) => (
        <div key={failure.node}>
          <NodeLink name={failure.node} />
          <ProblemNote problem={failure} />
        </div>
      ))}
      {unshownFailures > 0 && <p class="muted">The drawing marks {unshownFailures} more that failed.</p>}
      {nodeRuns.value.length === 0 && !runProblem.value && <p class="muted">Press Run to give every node its value.</p>}
      <ul class="stack results" aria-label="Results">
        {computedResults.slice(-MAX_RESULTS).map(({ output, label, scope, value }) => (
          <li key={`${scope} ${label}`} data-output={output}>
            <span>
              <NodeLink name={output} label={label} /> <span class="type muted">{scope}</span>
            </span>
            <CompactValue value={value} />
            <WhyNonFinite output={output} value={value} />
            {scope && signature.value && isFlat(value) && (
              <p class="type muted">
                Next to zero. Outputs with a fixed sum, such as a softmax's, need a class, or a seed that weights them
                unevenly.
              </p>
            )}
          </li>
        ))}
      </ul>
      {computedResults.length > MAX_RESULTS && (
        <p class="muted">These are the last {MAX_RESULTS}. Select any node to see its value.</p>
      )}
    </div>
  );
}
