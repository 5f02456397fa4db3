import type { Output } from "gradscope";
import type { Runner } from "./run";

const TOLERANCE = 1e-3;

/**
 * Returns a scalar node's local derivative for each of its contributions, which is what its gradient rule gives for an
 * upstream gradient of 1. The entry is null if the rule is not a multiplication, such as a rule that clips.
 */
export function localDerivatives(runner: Runner, request: { call: number; node: string }): (number | null)[] {
  const { graph, session } = runner.sketch;
  const call = graph.gradientCalls[request.call];
  const node = graph.node(request.node);
  const [upstream, ...others] = node.outputs.flatMap((output) => call?.gradients.get(output) ?? []);
  if (!call || !upstream || others.length > 0) return [];
  const read = (output: Output, changes: [string, number][] = []) =>
    Number(runner.asInLastRun((feeds) => session.run([output], new Map([...feeds, ...changes])))[0].data[0]);
  const upstreamValue = read(upstream);
  return call.contributions
    .filter((contribution) => contribution.node === node)
    .map(({ gradient }) => {
      if (!gradient) return 0;
      const [local, actual] = [read(gradient, [[upstream.name, 1]]), read(gradient)];
      const product = upstreamValue * local;
      return Object.is(product, actual) || Math.abs(product - actual) <= TOLERANCE * Math.abs(actual) ? local : null;
    });
}
