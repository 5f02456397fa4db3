/** Finds the line of a parse error in a text graph, because the protobuf library does not report it. */
import type { DescMessage } from "@bufbuild/protobuf";
import { fromText } from "@bufbuild/protobuf/txtpb";
import { tensorflowRegistry } from "./schema.ts";

/** Bisects for the first line at which the text fails with `fault`. `nodesRead` nodes were parsed before the error. */
export function lineOfParseError(schema: DescMessage, text: string, fault: string, nodesRead: number): number {
  const hasFault = (start: number, end: number) => {
    try {
      fromText(schema, text.slice(start, end), { registry: tensorflowRegistry() });
      return false;
    } catch (error) {
      return (error as Error).message === fault;
    }
  };
  const lineEnd = (at: number) => text.indexOf("\n", at) + 1 || text.length;

  let high = text.trimEnd().length - 1;
  if (!/end of input|\beof\b/i.test(fault)) {
    // The nodes that were read need not be parsed again at each step.
    const lastNode = startOfNode(text, nodesRead);
    const start = lastNode > 0 && hasFault(lastNode, text.length) ? lastNode : 0;
    for (let low = start; low < high; ) {
      const middle = Math.floor((low + high) / 2);
      if (hasFault(start, lineEnd(middle))) high = text.lastIndexOf("\n", middle - 1) + 1;
      else low = lineEnd(middle);
    }
  }
  let line = 1;
  for (let at = lineEnd(0); at <= high; at = lineEnd(at)) line++;
  return line;
}

/** Returns the offset of the nth line that starts a node, counted from 1, or 0 if there is no such line. */
function startOfNode(text: string, number: number): number {
  let count = 0;
  for (const { index } of text.matchAll(/^node\b/gm)) if (++count === number) return index;
  return 0;
}
