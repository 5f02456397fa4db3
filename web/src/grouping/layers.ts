// Decides which groups a node is in. A model's nodes are grouped by layer, and other nodes by the scopes in their
// names.

import { nodeOf } from "../sandbox/names";
import type { GraphInfo, LayerInfo, NodeInfo } from "../sandbox/protocol";
import { type GroupInfo, layerId, ownerOfGroup, scopeId, scopePath } from "./tree";

/** Removes the parent's name from the start of a layer's name, unless that would leave only a number. */
export function layerLabel({ name, parent }: Pick<LayerInfo, "name" | "parent">): string {
  const outer = parent?.replace(/@\d+$/, "");
  if (outer === undefined || !name.startsWith(outer) || !/^[./]./.test(name.slice(outer.length))) return name;
  const own = name.slice(outer.length + 1);
  return /^\d+$/.test(own) ? `${outer.replace(/^.*[./](?=\D)/, "")}.${own}` : own;
}

function sharedStart(a: GroupInfo[], b: GroupInfo[]): GroupInfo[] {
  const end = a.findIndex((group, depth) => group.id !== b[depth]?.id);
  return end < 0 ? a : a.slice(0, end);
}

/** If an ONNX op became several nodes, returns the scope named after that op and the scopes inside it. */
function onnxPath({ source }: NodeInfo, scopes: GroupInfo[]): GroupInfo[] {
  const op = source?.op.replace(/^.*\./, "");
  const depth = scopes.findLastIndex(({ label }) => label === op || label.replace(/_\d+$/, "") === op);
  return depth < 0 ? [] : scopes.slice(depth).map((group, i) => (i === 0 ? { ...group, role: "ONNX op" } : group));
}

export class GroupPaths {
  readonly #nodes: Map<string, NodeInfo>;
  readonly #layers: Map<string, LayerInfo>;
  readonly #layerPaths = new Map<string, GroupInfo[]>();
  /** Maps each scope that holds model nodes to the layers that enclose all of those nodes. */
  readonly #layersOfScope = new Map<string, GroupInfo[]>();
  /** Maps each node to the layer of the first node that reads it. */
  readonly #readingLayers = new Map<string, string>();

  constructor({ nodes, layers }: GraphInfo) {
    this.#nodes = new Map(nodes.map((node) => [node.name, node]));
    this.#layers = new Map(layers.map((layer) => [layer.name, layer]));
    for (const { name, layer, inputs, gradientScope, hiddenBy } of nodes) {
      if (layer === null || gradientScope !== null) continue;
      for (const input of inputs.map(nodeOf))
        if (!this.#readingLayers.has(input)) this.#readingLayers.set(input, layer);
      const groupPath = this.#pathOfLayer(layer);
      for (const { id } of scopePath(hiddenBy ?? name)) {
        this.#layersOfScope.set(id, sharedStart(this.#layersOfScope.get(id) ?? groupPath, groupPath));
      }
    }
  }

  /** Lists the groups that enclose a node, outermost first. */
  of(node: NodeInfo): GroupInfo[] {
    const scopes = scopePath(node.name);
    if (!node.fromFile || node.gradientScope !== null)
      return scopes.filter((group) => !node.fromFile || !this.#isCall(group));
    // The nodes in a loop or branch are placed with their owner. A variable's initialiser and optimiser state are
    // placed with the variable.
    const variable = scopes
      .map(({ id }) => this.#nodes.get(ownerOfGroup(id)))
      .find((each) => each?.kind === "variable");
    const owner = this.#nodes.get(node.hiddenBy ?? "") ?? variable;
    if (owner && node.name.startsWith(scopeId(owner.name))) {
      const inner = scopes.slice(scopePath(owner.name).length);
      return [...this.of(owner), ...inner.filter((group) => !this.#isCall(group))];
    }
    const isStored = node.kind === "constant" && scopes.length === 0;
    const layer = node.layer ?? (isStored ? this.#readingLayers.get(node.name) : undefined);
    const box = onnxPath(node, scopes);
    if (layer !== undefined) return [...this.#pathOfLayer(layer), ...box];
    const outside = scopes.slice(0, scopes.length - box.length);
    const depth = outside.findLastIndex(({ id }) => this.#layersOfScope.has(id));
    const own = outside.slice(depth + 1).filter((group) => !this.#isCall(group));
    return [...(this.#layersOfScope.get(outside[depth]?.id ?? "") ?? []), ...own, ...box];
  }

  #isCall({ id }: GroupInfo): boolean {
    return this.#nodes.get(ownerOfGroup(id))?.box === "call";
  }

  #pathOfLayer(name: string): GroupInfo[] {
    let groupPath = this.#layerPaths.get(name);
    if (!groupPath) {
      const { parent = null } = this.#layers.get(name) ?? {};
      const own: GroupInfo = { id: layerId(name), label: layerLabel({ name, parent }), role: "layer" };
      groupPath = [...(parent === null ? [] : this.#pathOfLayer(parent)), own];
      this.#layerPaths.set(name, groupPath);
    }
    return groupPath;
  }
}
