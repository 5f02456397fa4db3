import "./layers.css";
import { useEffect, useRef } from "preact/hooks";
import { diagnose } from "../diagnosis/request";
import { nodeOf } from "../sandbox/names";
import type { DiagnosisInfo } from "../sandbox/running";
import { diagnosis } from "../state/backprop";
import { chosenFolds, setUnfolded } from "../state/folding";
import { graph, nodesByName, outputInfo } from "../state/graph";
import { showNode } from "../state/highlight";
import { found } from "../state/search";
import { selectedNode } from "../state/selection";
import { drawnNodeOf } from "../state/visibility";
import { formatElement, formatShape } from "../ui/format";
import { Histogram } from "../values/Histogram";
import { colourOf, type LogScale, logScale, normOf } from "../view/log-scale";
import { type Row, rows, rowsHolding } from "./rows";

/** A layer is highlighted when at least this fraction of its units are dead or saturated. */
const NOTABLE_SHARE = 0.85;

function Bar({ size, scale }: { size: number | null | undefined; scale: LogScale }) {
  if (size === null || size === undefined) return <td class="norm" />;
  const share = Number.isNaN(size) ? 1 : size && Math.max(scale.position(size), 0.02);
  return (
    <td class="norm">
      <span class={size === 0 ? "muted" : undefined}>{size ? size.toExponential(1) : String(size)}</span>
      <span class="track">
        <i style={{ width: `${100 * share}%`, background: colourOf(size, scale) }} />
      </span>
    </td>
  );
}

function InactiveUnitsCell({ report }: Pick<Row, "report">) {
  const share = report?.deadShare ?? report?.saturatedShare;
  if (!share || share < 0.01) return <td class="idle" />;
  return (
    <td class={`idle ${share >= NOTABLE_SHARE ? "notable" : "muted"}`}>
      {Math.floor(100 * share)}% {report?.deadShare === null ? "sat." : "dead"}
    </td>
  );
}

/** Finds the op that computes an output, to identify a layer whose name is only a number. */
function opOf(output: string): string | undefined {
  const node = nodesByName.value.get(drawnNodeOf(nodeOf(output)));
  return node?.source?.op ?? node?.op;
}

function Name({ row: { name, label, depth, output, group } }: { row: Row }) {
  const isOpen = group !== undefined && chosenFolds.value.get(group) !== false;
  return (
    <th scope="row" style={{ paddingLeft: `${4 + 10 * depth}px` }}>
      {group !== undefined && (
        <button
          type="button"
          class="fold"
          aria-label={`Parts of ${name}`}
          aria-expanded={isOpen}
          onClick={() => setUnfolded([group], !isOpen)}
        />
      )}
      <button type="button" class="link" title={name} onClick={() => showNode(nodeOf(output))}>
        {label.split(/(?<=[_./])/).flatMap((word, index) => [word, <wbr key={index} />])}
      </button>
      {group === undefined && /^[\d.@]+$/.test(label) && <span class="muted"> {opOf(output)}</span>}
    </th>
  );
}

/** Renders the heading cells that the tables of layers and of weights both start with. */
function CommonHeadings({ name, shape, normTitle }: { name: string; shape: string; normTitle?: string }) {
  return (
    <>
      <th scope="col">{name}</th>
      <th scope="col" class="shape">
        {shape}
      </th>
      <th scope="col" class="spread">
        Values
      </th>
      <th scope="col" class="spread">
        Gradient
      </th>
      <th scope="col" class="norm" title={normTitle}>
        Gradient norm
      </th>
    </>
  );
}

function Weights({ weights, scale }: { weights: DiagnosisInfo["weights"]; scale: LogScale }) {
  return (
    <table class="layers" aria-label="Weights">
      <thead>
        <tr>
          <CommonHeadings name="Weight" shape="Shape" />
          <th scope="col" class="idle" title="The norm of the gradient over that of the weight">
            ‖∇w‖ / ‖w‖
          </th>
        </tr>
      </thead>
      <tbody>
        {weights.map((weight) => (
          <tr key={weight.output} class={nodeOf(weight.output) === selectedNode.value?.name ? "selected" : undefined}>
            <Name row={{ ...weight, label: weight.name, depth: 0, report: weight }} />
            <td class="shape muted">{formatShape(weight.shape)}</td>
            <td class="spread">
              <Histogram statistics={weight.value} of="value" />
            </td>
            <td class="spread">
              <Histogram statistics={weight.gradient} of="gradient" />
            </td>
            <Bar size={weight.gradient ? normOf(weight.gradient) : 0} scale={scale} />
            <td class="idle muted">{weight.ratio !== null && formatElement(weight.ratio, "float64", 2)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function LayersView() {
  const { findings = [], weights = [], layers = [] } = diagnosis.value ?? {};
  const selected = selectedNode.value;
  const marks = {
    found: rowsHolding(found.value.map(({ name }) => name)),
    "at-fault": rowsHolding(findings.flatMap(({ path }) => path.slice(0, 1))),
    selected: rowsHolding(selected ? [selected.name] : []),
  };
  const reports = [...layers, ...weights, ...rows.value.flatMap(({ report }) => report ?? [])];
  const scale = logScale(reports.map(({ gradient }) => gradient?.norm));
  const hasLayers = graph.value.layers.length > 0;

  const normTitle = `The norm of the gradient at its output. The bars run from 1e${scale.low} to 1e${scale.high}.`;
  const area = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const marked = area.current?.querySelectorAll(selected ? ".layer.selected" : ".layer.at-fault") ?? [];
    [...marked].at(-1)?.scrollIntoView({ block: "nearest" });
  }, [selected, findings[0]?.path[0]]);

  function marksOf({ name, group }: Row): string[] {
    const showsParts = group !== undefined && chosenFolds.value.get(group) !== false;
    return showsParts
      ? ["holds-parts"]
      : Object.entries(marks).flatMap(([mark, names]) => (names.has(name) ? [mark] : []));
  }

  return (
    <div class="layers-view" ref={area}>
      {!diagnosis.value && (
        <p class="controls muted">
          <button type="button" class="small" onClick={diagnose}>
            Diagnose to see the gradient
          </button>
          It fills in each {hasLayers ? "layer's" : "tensor's"} activations and gradient.
        </p>
      )}
      {rows.value.length > 0 && (
        <table class="layers" aria-label="Layers">
          <thead>
            <tr>
              <CommonHeadings name={hasLayers ? "Layer" : "Tensor"} shape="Output" normTitle={normTitle} />
              {hasLayers && (
                <th scope="col" class="norm" title="The norm of the gradient of its own weights">
                  Weight gradient
                </th>
              )}
              <th scope="col" class="idle" title="The share of its units that are dead or saturated">
                Idle units
              </th>
            </tr>
          </thead>
          <tbody>
            {rows.value.map((row) => {
              const { name, output, report } = row;
              return (
                <tr key={name} class={["layer", ...marksOf(row)].join(" ")} data-layer={name}>
                  <Name row={row} />
                  <td class="shape muted">{formatShape(report?.shape ?? outputInfo(output)?.shape ?? null)}</td>
                  <td class="spread">
                    <Histogram statistics={report?.value ?? null} of="value" />
                  </td>
                  <td class="spread">
                    <Histogram statistics={report?.gradient ?? null} of="gradient" />
                  </td>
                  <Bar size={report?.gradient && normOf(report.gradient)} scale={scale} />
                  {hasLayers && <Bar size={report?.weightGradientNorm} scale={scale} />}
                  <InactiveUnitsCell report={report} />
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
      {weights.length > 0 && <Weights weights={weights} scale={scale} />}
    </div>
  );
}
