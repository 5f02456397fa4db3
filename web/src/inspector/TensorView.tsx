import type { Statistics, Tensor } from "gradscope";
import type { ComponentChild } from "preact";
import { useMemo, useState } from "preact/hooks";
import { ImageView, Overlay, pictureInput } from "../pictures/ImageView";
import { imageShape, looksLikeImages } from "../pictures/shape";
import { LinePlot } from "../plots/LinePlot";
import { nodeOf } from "../sandbox/names";
import type { GradientOf, Preview, Summary } from "../sandbox/running";
import { summaryOf } from "../sandbox/summary";
import { outcome } from "../state/current";
import { nodesByName } from "../state/graph";
import { ask } from "../state/sandbox";
import { ProblemNote } from "../ui/ProblemNote";
import { useAsync } from "../ui/use-async";
import { CompactValue, SummaryLine } from "../values/CompactValue";
import { gridOf, sizeOf } from "../values/grid";
import { HeatMap } from "../values/HeatMap";
import { describeStatistics, Histogram } from "../values/Histogram";
import { IndexField } from "../values/IndexField";
import { fitsTable, ValueTable } from "../values/ValueTable";
import { useWholeValue } from "../values/whole";
import { formatGradient } from "../view/log-scale";
import { SaveValue } from "./SaveValue";

/** A tensor with fewer elements is read more easily than its histogram. */
const MIN_FOR_HISTOGRAM = 32;

interface Props {
  output: string;
  tensor: Tensor;
  summary: Summary;
  /** This extra display mode is listed before the standard ones. */
  special?: { name: string; content: ComponentChild } | undefined;
  tools?: ComponentChild;
}

function Elements({ output, tensor, summary, special, tools }: Props) {
  const leading = tensor.shape.slice(0, -2);
  const [slice, setSlice] = useState(leading.map(() => 0));
  const grid = useMemo(() => gridOf(tensor, slice), [tensor, slice]);
  const numeric = tensor.dtype !== "string";
  const isWeight = nodesByName.value.get(nodeOf(output))?.kind === "variable";
  const image = numeric && !isWeight && looksLikeImages(tensor.shape) ? imageShape(tensor.shape) : null;
  const modes = [
    ...(special ? [special.name] : []),
    ...(image ? ["Pictures"] : []),
    "Table",
    ...(numeric ? ["Heat map"] : []),
    ...(numeric && tensor.shape.length === 1 && tensor.data.length > 1 ? ["Curve"] : []),
  ];
  const [mode, setMode] = useState(modes[0] === "Table" && numeric && !fitsTable(grid) ? "Heat map" : modes[0]);
  const isMatrix = mode === "Table" || mode === "Heat map";
  return (
    <>
      <div class="controls">
        {modes.length > 1 && (
          <span class="segmented">
            {modes.map((name) => (
              <button key={name} type="button" class="small" aria-pressed={name === mode} onClick={() => setMode(name)}>
                {name}
              </button>
            ))}
          </span>
        )}
        {tools}
        {(isMatrix ? leading : []).map((length, axis) => (
          <IndexField
            key={axis}
            label={`Axis ${axis}`}
            value={slice[axis] ?? 0}
            length={length}
            onChange={(position) => setSlice(slice.with(axis, position))}
          />
        ))}
      </div>
      {mode === special?.name && special?.content}
      {mode === "Pictures" && image && <ImageView tensor={tensor} shape={image} summary={summary} />}
      {mode === "Heat map" && <HeatMap grid={grid} summary={summary} />}
      {mode === "Curve" && (
        <LinePlot label="Elements by index" height={160} values={Array.from<unknown, number>(tensor.data, Number)} />
      )}
      {mode === "Table" && <ValueTable grid={grid} summary={summary} headed />}
    </>
  );
}

function OptionalHistogram({ statistics, of }: { statistics: Statistics | null; of: "value" | "gradient" }) {
  return statistics && statistics.count >= MIN_FOR_HISTOGRAM ? <Histogram statistics={statistics} of={of} /> : null;
}

/** Shows an output's whole value. */
export function ValueView({ output, value }: { output: string; value: Preview }) {
  const { tensor, problem } = useWholeValue(output);
  if (sizeOf(value.shape) === 0) return <CompactValue value={value} />;
  if (value.shape.length === 0) {
    return (
      <div class="controls spread">
        <CompactValue value={value} />
        <SaveValue output={output} />
      </div>
    );
  }
  return (
    <>
      <div class="statistics">
        <SummaryLine value={value} />
        <OptionalHistogram statistics={value.statistics} of="value" />
      </div>
      <ProblemNote problem={problem} />
      {tensor && (
        <Elements
          key={`${tensor.dtype} ${tensor.shape}`}
          {...{ output, tensor }}
          summary={value.summary}
          tools={<SaveValue output={output} />}
        />
      )}
    </>
  );
}

/** Shows an output's whole gradient. Inside a loop or branch, only the gradient's statistics are available. */
export function GradientView({ output, call, statistics }: GradientOf & { statistics: Statistics }) {
  const isFetchable =
    statistics.count > 1 &&
    nodesByName.value.get(nodeOf(output))?.hiddenBy === null &&
    outcome.value.nodeRuns.value.length > 0;
  const { value: tensor, problem } = useAsync(
    () => (isFetchable ? ask("wholeGradient", { output, call }) : undefined),
    [output, call, outcome.value],
  );
  if (statistics.count === 1) return <output class="scalar">{formatGradient(statistics)}</output>;
  const [input, shape] = [pictureInput(), tensor && looksLikeImages(tensor.shape) && imageShape(tensor.shape)];
  const isActivation = nodesByName.value.get(nodeOf(output))?.kind !== "variable";
  const special =
    input && shape && isActivation
      ? { name: input === output ? "Saliency" : "Grad-CAM", content: <Overlay {...{ output, call, shape, input }} /> }
      : undefined;
  return (
    <>
      <div class="statistics">
        <p class="summary">{describeStatistics(statistics)}</p>
        <OptionalHistogram statistics={statistics} of="gradient" />
      </div>
      <ProblemNote problem={problem} />
      {tensor && <Elements key={`${tensor.shape}`} {...{ output, tensor, special }} summary={summaryOf(statistics)} />}
    </>
  );
}
