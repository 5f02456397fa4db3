import type { Tensor } from "gradscope";
import { useMemo, useState } from "preact/hooks";
import type { Preview } from "../sandbox/running";
import { ProblemNote } from "../ui/ProblemNote";
import { Glance, SummaryLine } from "../values/Glance";
import { gridOf } from "../values/grid";
import { HeatMap } from "../values/HeatMap";
import { IndexField } from "../values/IndexField";
import { fitsTable, ValueTable } from "../values/ValueTable";
import { useWholeValue } from "../values/whole";
import { SaveValue } from "./SaveValue";

function Slices({ output, tensor, value }: { output: string; tensor: Tensor; value: Preview }) {
  const leading = tensor.shape.slice(0, -2);
  const [slice, setSlice] = useState(leading.map(() => 0));
  const grid = useMemo(() => gridOf(tensor, slice), [tensor, slice]);
  const numeric = tensor.dtype !== "string";
  const [asHeatMap, setAsHeatMap] = useState(numeric && !fitsTable(grid));
  return (
    <>
      <div class="controls">
        {numeric && (
          <span class="segmented">
            <button type="button" class="small" aria-pressed={!asHeatMap} onClick={() => setAsHeatMap(false)}>
              Table
            </button>
            <button type="button" class="small" aria-pressed={asHeatMap} onClick={() => setAsHeatMap(true)}>
              Heat map
            </button>
          </span>
        )}
        <SaveValue output={output} />
        {leading.map((length, axis) => (
          <IndexField
            key={axis}
            label={`Axis ${axis}`}
            value={slice[axis] ?? 0}
            length={length}
            onChange={(position) => setSlice(slice.map((old, other) => (other === axis ? position : old)))}
          />
        ))}
      </div>
      {asHeatMap ? (
        <HeatMap grid={grid} summary={value.summary} />
      ) : (
        <ValueTable grid={grid} summary={value.summary} headed />
      )}
    </>
  );
}

/** All of an output's value, a matrix at a time. */
export function TensorView({ output, value }: { output: string; value: Preview }) {
  const { tensor, problem } = useWholeValue(output);
  if (value.data.length === 0) return <Glance value={value} />;
  if (value.shape.length === 0) {
    return (
      <div class="controls spread">
        <Glance value={value} />
        <SaveValue output={output} />
      </div>
    );
  }
  return (
    <>
      <SummaryLine value={value} />
      <ProblemNote problem={problem} />
      {tensor && <Slices key={`${tensor.dtype} ${tensor.shape}`} output={output} tensor={tensor} value={value} />}
    </>
  );
}
