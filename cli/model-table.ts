/** Formats a model's inputs, outputs, layers, variables and gradients for the `show` command. */
import type { LayerSummary, Model, ModelSummary, Output, VariableSummary } from "gradscope";
import { gradientsOf, labelOf } from "./names.ts";
import { alignColumns, describeType } from "./terminal.ts";

type Counts = Pick<LayerSummary, "weightCount" | "frozenCount">;

const sizeOf = ({ shape }: VariableSummary): number =>
  shape?.reduce((product: number, size) => product * (size ?? 0), 1) ?? 0;

function countsOf(variables: readonly VariableSummary[]): Counts {
  const total = (trainable: boolean) =>
    variables.reduce((sum, each) => sum + (each.trainable === trainable ? sizeOf(each) : 0), 0);
  return { weightCount: total(true), frozenCount: total(false) };
}

/** Formats a table under a blank line and a title. A table without rows gives no lines. */
export const section = (title: string, rows: string[][]): string[] =>
  rows.length === 0 ? [] : ["", title, ...alignColumns(rows.map(([first, ...rest]) => [`  ${first}`, ...rest]))];

/** Orders the layers so that each comes before its sublayers, which are indented. */
function layersInPreorder(layers: readonly LayerSummary[]): { layer: LayerSummary; indent: string }[] {
  const parts = new Map<string | null, LayerSummary[]>();
  for (const layer of layers) {
    if (!parts.get(layer.parent)?.push(layer)) parts.set(layer.parent, [layer]);
  }
  const under = (parent: string | null, indent: string): ReturnType<typeof layersInPreorder> =>
    (parts.get(parent) ?? []).flatMap((layer) => [{ layer, indent }, ...under(layer.name, `${indent}  `)]);
  return under(null, "");
}

function layerLines({ layers, variables }: ModelSummary): string[] {
  const ordered = layersInPreorder(layers);
  if (variables.length === 0) {
    return section(
      "Layers",
      ordered.map(({ layer, indent }) => [indent + layer.name, describeType(layer.output)]),
    );
  }
  const total = countsOf(variables);
  const formatCount = (count: number) => count.toLocaleString("en");
  const width = Math.max(
    "Weights".length,
    formatCount(total.weightCount).length,
    formatCount(total.frozenCount).length,
  );
  const cells = (weights: string, frozen: string) =>
    (total.frozenCount > 0 ? [weights, frozen] : [weights]).map((cell) => cell.padStart(width));
  const counts = ({ weightCount, frozenCount }: Counts) =>
    cells(weightCount > 0 ? formatCount(weightCount) : "", frozenCount > 0 ? formatCount(frozenCount) : "");
  const outside = variables.filter(({ layer }) => layer === null);
  const rows = [
    ["Layers", "Result", ...cells("Weights", "Frozen")],
    ...ordered.map(({ layer, indent }) => [`  ${indent}${layer.name}`, describeType(layer.output), ...counts(layer)]),
    ...(outside.length > 0 ? [["  (in no layer)", "", ...counts(countsOf(outside))]] : []),
    ["  Total", "", ...cells(formatCount(total.weightCount), formatCount(total.frozenCount))],
  ];
  return ["", ...alignColumns(rows)];
}

/** The list of variables is cut to this length, so that it does not push the layers off the screen. */
const MAX_VARIABLES = 12;

function variableRows(variables: readonly VariableSummary[]): string[][] {
  const shown = variables.length > MAX_VARIABLES + 1 ? variables.slice(0, MAX_VARIABLES) : variables;
  const rows = shown.map((each) => [each.name, describeType(each), each.trainable ? "" : "frozen"]);
  if (shown.length < variables.length) rows.push([`and ${variables.length - shown.length} more; --json lists all`]);
  return rows;
}

export function modelLines({ graph, inputs, outputs }: Model, summary: ModelSummary): string[] {
  const tensorRows = (table: Model["inputs"]) =>
    Object.entries(table).map(([name, output]) => [name, describeType(output)]);
  const gradients = gradientsOf(graph).map(({ ys, x, output }) => [
    `of ${ys.map(labelOf).join(" + ")} for ${labelOf(x)}`,
    describeType(output),
    output.name,
  ]);
  return [
    ...section("Inputs", tensorRows(inputs)),
    ...section("Outputs", tensorRows(outputs)),
    ...section("Gradients", gradients),
    ...layerLines(summary),
    ...section("Variables", variableRows(summary.variables)),
  ];
}

export function modelToJson({ graph, format, signature, tags, inputs, outputs }: Model, summary: ModelSummary): object {
  const tensor = ({ name, dtype, shape }: Output) => ({ tensor: name, dtype, shape });
  const tensorRows = (table: Model["inputs"]) =>
    Object.entries(table).map(([name, output]) => ({ name, ...tensor(output) }));
  return {
    format,
    signature,
    tags,
    inputs: tensorRows(inputs),
    outputs: tensorRows(outputs),
    gradients: gradientsOf(graph).map(({ ys, x, output }) => ({
      ys: ys.map(labelOf),
      x: labelOf(x),
      ...tensor(output),
    })),
    layers: layersInPreorder(summary.layers).map(({ layer: { output, ...rest } }) => ({ ...rest, ...tensor(output) })),
    variables: summary.variables.map(({ output, ...rest }) => ({ ...rest, tensor: output.name })),
    ...countsOf(summary.variables),
  };
}
