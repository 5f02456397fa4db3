import type { NodeInfo } from "../sandbox/protocol";
import type { Attributes } from "../sandbox/running";
import { ask } from "../state/sandbox";
import { useAsync } from "../ui/use-async";

/** Fetches a node's attributes from the sandbox. Returns undefined until they arrive. */
export const useAttributes = (node: NodeInfo): Attributes | undefined =>
  useAsync(() => ask("attributes", node.name), [node]).value;
