import type { Tensor, TensorLike } from "gradscope";
import { toProblem } from "../../rpc/problem";
import type { NodeRun, Preview, RunRequest } from "../protocol";
import type { Sketch } from "./sketch";

const PREVIEW_ELEMENTS = 4096;

function preview(tensor: Tensor): Preview {
  return { ...tensor, data: tensor.data.slice(0, PREVIEW_ELEMENTS) } as Preview;
}

export function runSketch({ session, feeds: scripted }: Sketch, { feeds: typed, targets }: RunRequest): NodeRun[] {
  const feeds = new Map<string, TensorLike>([...scripted, ...typed]);
  // Reads see a variable as it was before their run's writes, so it takes a second run to show what targets did.
  const before = targets.length > 0 ? session.trace(feeds, { targets }) : [];
  const after = session.trace(feeds);
  const latest = new Map([...before, ...after].map((step) => [step.node.name, step]));
  return Array.from(latest, ([node, { outputs, error }]) => ({
    node,
    outputs: outputs?.map(preview) ?? [],
    problem: error ? toProblem(error) : null,
  }));
}
