import "./loops.css";
import { useEffect, useState } from "preact/hooks";
import { LinePlot } from "../plots/LinePlot";
import { shortName } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import type { History } from "../sandbox/running";
import { diagnosis } from "../state/backprop";
import { loopVariables } from "../state/bodies";
import { type Outcome, outcome } from "../state/current";
import { ask } from "../state/sandbox";
import { nodeRuns, pickTrip, runsByNode } from "../state/values";
import { formatElement, formatTrips } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";

const MAX_PLOTS = 8;
const PLOT_HEIGHT = 90;

const localName = (output: string) => shortName(output).slice(output.lastIndexOf("/") + 1);

type Series = History & { output: string };

/** Picks the outputs to plot: a loop's variables (only the floats, if it has any), or any other node's own outputs. */
function outputsToPlot(node: NodeInfo): string[] {
  const outputs = (node.box === "loop" ? loopVariables(node) : [node]).flatMap(({ outputs }) => outputs);
  const floats = outputs.filter(({ dtype }) => dtype?.includes("float"));
  return (node.box === "loop" && floats.length > 0 ? floats : outputs).slice(0, MAX_PLOTS).map(({ name }) => name);
}

function useSeries(node: NodeInfo): Series[] {
  const [run, values] = [outcome.value, nodeRuns.value];
  const [fetched, setFetched] = useState<{ node: NodeInfo; run: Outcome; series: Series[] }>();
  useEffect(() => {
    if (values.length === 0) return;
    const asked = outputsToPlot(node).map(async (output) => {
      // A request that the user stops has nothing to plot.
      const history = await ask("history", output).catch(() => null);
      return history ? [{ ...history, output }] : [];
    });
    void Promise.all(asked).then((all) => setFetched({ node, run, series: all.flat() }));
  }, [node, run, values]);
  return fetched?.node === node && fetched.run === run ? fetched.series : [];
}

/** Plots the values of a loop, or of a node in one, from trip to trip, and lets the user pick the trip to show. */
export function Trips({ node }: { node: NodeInfo }) {
  const series = useSeries(node);
  const made = runsByNode.value.get(node.name)?.trips;
  const [first] = series;
  if (!first) return made === undefined ? null : <h3>{formatTrips(made)}</h3>;
  const { length } = first.values;
  const pick = (trip: number) => pickTrip(first.output, trip);
  return (
    <section class="stack trips" aria-label="Trips">
      <h3>
        {formatTrips(made ?? length)}
        {first.isTruncated &&
          (made === undefined ? " kept, of more" : `, the first ${length.toLocaleString("en")} kept`)}
        {!first.isTruncated &&
          made !== undefined &&
          made < length &&
          ` this time, ${length.toLocaleString("en")} in all`}
      </h3>
      {first.isTruncated && (
        <p class="type muted">The last trip is not among them. The loop's own outputs are its results.</p>
      )}
      <label class="trip-picker">
        {first.shown < 0 ? "Pick one" : `Trip ${first.shown + 1}`}
        <input
          type="range"
          aria-label="Trip"
          min={1}
          max={length}
          value={first.shown + 1}
          onInput={({ currentTarget }) => pick(currentTarget.valueAsNumber - 1)}
        />
      </label>
      {series.flatMap(({ output, shown }) => {
        const norms = diagnosis.value?.tensors.get(output)?.gradientByTrip ?? [];
        return new Set(norms).size < 2 ? (
          []
        ) : (
          <div key={`gradient ${output}`} class="stack">
            <div class="controls spread">
              <span>
                Gradient norm of <NodeLink name={output} label={localName(output)} />
              </span>
              <span class="code">{formatElement(norms[shown] ?? (shown < 0 ? "" : "not run"), "float64", 3)}</span>
            </div>
            <LinePlot
              values={norms}
              firstX={1}
              height={PLOT_HEIGHT}
              marked={shown}
              label={`Gradient of ${shortName(output)} by trip`}
              onPick={pick}
            />
          </div>
        );
      })}
      {series
        .filter(({ values }) => values.some((value) => value !== null))
        .map(({ output, values, shown, scalar }) => (
          <div key={output} class="stack">
            <div class="controls spread">
              <span>
                <NodeLink name={output} label={localName(output)} />{" "}
                {!scalar && <span class="type muted">largest magnitude</span>}
              </span>
              <span class="code trip-value">
                {formatElement(values[shown] ?? (shown < 0 ? "" : "not run"), "float64", 4)}
              </span>
            </div>
            <LinePlot
              values={values}
              firstX={1}
              height={PLOT_HEIGHT}
              marked={shown}
              label={`${shortName(output)} by trip`}
              onPick={pick}
            />
          </div>
        ))}
    </section>
  );
}
