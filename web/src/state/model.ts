// Decides which part of an opened file is the model. The rest, such as its saver, is hidden until the user asks for it.

import { computed } from "@preact/signals";
import { nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { outermost } from "./bodies";
import { currentSignal } from "./current";
import { graph, nodesByName } from "./graph";

const SAVER_OP = /^(Save|Restore)(V2|Slices?)?$/;
const SAVER_SCOPE = /^save(_\d+)?\//;

export const signatureName = currentSignal((state) => state.signatureName);
export const showingUnused = currentSignal((state) => state.showingUnused);

export const signature = computed(() => {
  const { signatures } = graph.value;
  return signatures.find(({ name }) => name === signatureName.value) ?? signatures[0];
});

/**
 * Lists the nodes of the signature's inputs and outputs. Without a signature, lists every top-level node but the saver.
 */
function wantedOfFile(nodes: NodeInfo[]): string[] {
  if (signature.value) return [...signature.value.inputs, ...signature.value.outputs].map(([, name]) => nodeOf(name));
  const savers = new Set(nodes.filter(({ op }) => SAVER_OP.test(op)).map((node) => outermost(node).name));
  const scopes = new Set([...savers].flatMap((name) => SAVER_SCOPE.exec(name) ?? []));
  const savesModel = ({ name, box }: NodeInfo) =>
    (box !== null && savers.has(name)) || name === "saver_filename" || scopes.has(SAVER_SCOPE.exec(name)?.[0] ?? "/");
  return nodes.filter((node) => node.owner === null && !savesModel(node)).map(({ name }) => name);
}

/** Lists the nodes of the file that neither the model nor the script needs. */
export const unusedNodes = computed<ReadonlySet<string>>(() => {
  const { nodes, feeds, gradientCalls } = graph.value;
  if (!nodes[0]?.fromFile) return new Set();
  const needed = new Set([
    ...wantedOfFile(nodes),
    ...gradientCalls.flatMap(({ results }) => results.map(nodeOf)),
    ...nodes.filter(({ fromFile }) => !fromFile).map(({ name }) => name),
    ...feeds.filter(({ scripted }) => scripted !== null).map(({ name }) => nodeOf(name)),
  ]);
  for (const name of needed) {
    const node = nodesByName.value.get(name);
    if (!node) continue;
    for (const input of [outermost(node).name, ...node.inputs, ...node.controlInputs]) needed.add(nodeOf(input));
  }
  return new Set(nodes.filter((node) => !needed.has(outermost(node).name)).map(({ name }) => name));
});

export const isHiddenAsUnused = (node: string): boolean => !showingUnused.value && unusedNodes.value.has(node);

/** The page draws, lists and suggests only these nodes. */
export const modelNodes = computed(() => graph.value.nodes.filter(({ name }) => !isHiddenAsUnused(name)));

export const modelFeeds = computed(() => graph.value.feeds.filter(({ name }) => !isHiddenAsUnused(nodeOf(name))));
