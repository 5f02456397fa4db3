import type { Command } from "commander";
import { GradscopeError, locateModel, type Model, type Node } from "gradscope";
import { modelLines, modelToJson, section } from "./model-table.ts";
import { filesAround, type ModelOptions, openPath, printGraphWarnings } from "./open-model.ts";
import { FILE_HELP, JSON_HELP, signatureOption, tagsOption, wholeNumber } from "./options.ts";
import { buildScopeTree, depthThatFits, type Entry, withBodies } from "./scope-tree.ts";
import { counted, describeType, printJson, printLines } from "./terminal.ts";

const MAX_OUTPUTS_SHOWN = 3;
const MAX_DEPTH = 100;
/** Limits the lines of the scope tree. A graph without layers gets more, since it has nothing else to show. */
const MAX_LINES = { withLayers: 12, alone: 100 };

interface ShowOptions extends ModelOptions {
  depth?: number;
  json?: true;
}

export function addShow(program: Command): void {
  program
    .command("show")
    .description("print the inputs, outputs and layers, the scope tree, and what cannot run")
    .argument("<file>", FILE_HELP)
    .option("--depth <levels>", "the levels of the scope tree to print (default: what fits)", wholeNumber(1, MAX_DEPTH))
    .addOption(signatureOption())
    .addOption(tagsOption())
    .option("--json", JSON_HELP)
    .addHelpText("after", "\nExample:\n  gradscope show model.pb --depth 3")
    .action(show);
}

async function show(path: string, options: ShowOptions): Promise<void> {
  const model = await openPath(path, { ...options, weights: false });
  const { graph, summary } = model;
  const [file] = model.files;
  const nodes = withBodies(graph.nodes);
  printGraphWarnings(model.warnings);
  if (options.json) {
    printJson({
      file,
      weights: checkpointOf(file),
      ...modelToJson(model, summary),
      nodeCount: nodes.length,
      tree: buildScopeTree(nodes, options.depth ?? MAX_DEPTH).map(entryToJson),
      signatures: graph.signatures,
      unsupported: summary.unsupported.map(({ name, op, unsupported: reason }) => ({ name, op, reason })),
    });
    return;
  }
  printLines([
    heading(model),
    ...modelLines(model, summary),
    ...graphLines(nodes, options.depth, summary.layers.length > 0),
    ...unsupportedLines(summary.unsupported),
  ]);
}

function heading({ files: [file], graph, signature, tags }: Model): string {
  const others = Object.keys(graph.signatures).filter((name) => name !== signature);
  const also = others.length > 0 ? ` (it also has ${others.join(", ")})` : "";
  const facts = [tags.length > 0 && `tags ${tags}`, signature !== null && `signature ${signature}${also}`];
  return [file, facts.filter(Boolean).join(", ")].filter(Boolean).join(": ");
}

/** Returns the path of the checkpoint that is named after the model's file, without reading the checkpoint. */
function checkpointOf(file: string): string | null {
  try {
    return locateModel(filesAround(file), file).checkpoint?.index ?? null;
  } catch (error) {
    if (error instanceof GradscopeError) return null;
    throw error;
  }
}

/** Formats the scope tree. For a model with layers, a long tree is printed only if `--depth` was given. */
function graphLines(nodes: Node[], depth: number | undefined, hasLayers: boolean): string[] {
  const title = `Graph: ${counted(nodes.length, "node")}`;
  const most = hasLayers ? MAX_LINES.withLayers : MAX_LINES.alone;
  const tree = buildScopeTree(nodes, depth ?? depthThatFits(nodes, most));
  const rows = tree.flatMap((entry) => entryRows(entry, entry.name, ""));
  if (hasLayers && depth === undefined && rows.length > most) return ["", `${title}; --depth 1 prints its scopes`];
  return rows.length > 0 ? section(title, rows) : ["", title];
}

function entryToJson({ name, node, nodeCount, children }: Entry): object {
  const own = node && { op: node.op, inputs: node.inputs, outputs: node.outputs };
  return { name, ...own, nodeCount, children: [...children.values()].map(entryToJson) };
}

function entryRows({ node, nodeCount, children }: Entry, label: string, indent: string): string[][] {
  const types = node?.outputs.slice(0, MAX_OUTPUTS_SHOWN).map(describeType) ?? [];
  if (node && node.outputs.length > types.length) types.push(`${node.outputs.length - types.length} more`);
  const title = nodeCount > 0 ? `${label}/ (${counted(nodeCount, "node")})` : label;
  return [
    [indent + title, node?.op ?? "", types.join(", ")],
    ...[...children].flatMap(([part, child]) => entryRows(child, part, `${indent}  `)),
  ];
}

function unsupportedLines(nodes: readonly Node[]): string[] {
  const groups = new Map<string, { first: Node; others: number }>();
  for (const node of nodes) {
    const key = `${node.op} ${node.unsupported}`;
    const group = groups.get(key);
    if (group) group.others++;
    else groups.set(key, { first: node, others: 0 });
  }
  const rows = [...groups.values()].map(({ first, others }) => [
    first.op,
    others > 0 ? `${first.name} and ${others} more` : first.name,
    `${first.unsupported}`,
  ]);
  return section(`Cannot run: ${counted(nodes.length, "node")}`, rows);
}
