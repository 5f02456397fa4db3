/** Reads from a MetaGraphDef what the author calls each variable, and which variables are trainable. */
import { fromBinary } from "@bufbuild/protobuf";
import type { CollectionDef, MetaGraphDef, SavedObject, SavedObjectGraph } from "../../generated/tensorflow.js";
import type { SavedVariablesRecord } from "../native.ts";
import { schemaOf } from "./schema.ts";

/** Matches the name that TensorFlow gives to an unnamed variable. */
const UNNAMED = /^Variable(_\d+)?$/;

export function readSavedVariables({ objectGraphDef, collectionDef }: MetaGraphDef): SavedVariablesRecord {
  if (objectGraphDef?.nodes.length) return fromObjectGraph(objectGraphDef);
  const trainable = new Set(namesIn(collectionDef.trainable_variables));
  const variables = [...new Set([...namesIn(collectionDef.variables), ...trainable])].map((node) => ({
    name: node.replace(/:0$/, ""),
    isTrainable: trainable.has(node),
    node,
  }));
  return { variables, bindings: [], isListed: variables.length > 0 };
}

/** Lists the variable names in a collection, and skips any entry that cannot be decoded. */
function namesIn(collection: CollectionDef | undefined): string[] {
  if (collection?.kind.case === "nodeList") return collection.kind.value.value;
  if (collection?.kind.case !== "bytesList") return [];
  return collection.kind.value.value.flatMap((bytes) => {
    try {
      return fromBinary(schemaOf("VariableDef"), bytes).variableName;
    } catch {
      return [];
    }
  });
}

function fromObjectGraph({ nodes, concreteFunctions }: SavedObjectGraph): SavedVariablesRecord {
  const frozen = frozenObjects(nodes);
  const paths = attributePaths(nodes);
  const positions = new Map<number, number>();
  const variables = nodes.flatMap(({ kind }, id) => {
    if (kind.case !== "variable") return [];
    positions.set(id, positions.size);
    const { name, trainable } = kind.value;
    const isUnnamed = name === "" || UNNAMED.test(name);
    return { name: isUnnamed ? (paths.get(id) ?? name) : name, isTrainable: trainable && !frozen.has(id), node: "" };
  });
  const bindings = Object.entries(concreteFunctions).map(([name, { boundInputs }]) => ({
    function: name,
    variables: boundInputs.map((id) => positions.get(id) ?? -1),
  }));
  return { variables, bindings, isListed: true };
}

/** Finds the variables of frozen Keras layers. They still claim to be trainable, so the model's lists must decide. */
function frozenObjects(nodes: readonly SavedObject[]): Set<number> {
  const frozen = new Set<number>();
  for (const { children } of nodes) {
    const list = (name: string) => {
      const child = children.find(({ localName }) => localName === name);
      return child && nodes[child.nodeId]?.children.map(({ nodeId }) => nodeId);
    };
    const trainable = list("trainable_variables");
    if (!trainable) continue;
    const trained = new Set(trainable);
    for (const id of list("variables") ?? []) if (!trained.has(id)) frozen.add(id);
  }
  return frozen;
}

/** Maps each object to the shortest chain of attributes that leads to it from the root, such as `encoder/0/w`. */
function attributePaths(nodes: readonly SavedObject[]): Map<number, string> {
  const paths = new Map([[0, ""]]);
  for (const [id, path] of paths) {
    for (const { nodeId, localName } of nodes[id]?.children ?? []) {
      if (!paths.has(nodeId)) paths.set(nodeId, path === "" ? localName : `${path}/${localName}`);
    }
  }
  return paths;
}
