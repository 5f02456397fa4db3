// Asks the core what is wrong with a gradient, and copies its answers into plain data.

import type { Finding, Output, Tensor, TensorReport } from "gradscope";
import type { Derivative, DiagnosisInfo, Explanation, FeedRequest, GradientOf, Report, RunningApi } from "../running";
import { randomFeeds, readFeeds } from "./feeds";
import type { Runner } from "./run";

function toReport(report: TensorReport & { name?: string }): Report {
  const { output, name = output.name, shape, value, gradient, deadShare, saturatedShare } = report;
  const contributions: Report["contributions"] = report.contributions.map(({ node, gradient }) => [
    node.name,
    gradient,
  ]);
  const gradientByTrip = report.trips.flatMap(({ gradient }) =>
    gradient ? [gradient.nonFiniteShare > 0 ? Number.NaN : gradient.norm] : [],
  );
  return {
    gradientByTrip,
    name,
    output: output.name,
    shape,
    value,
    gradient,
    contributions,
    deadShare,
    saturatedShare,
  };
}

const toExplanation = ({ node, message, path }: Pick<Finding, "node" | "message" | "path">): Explanation => ({
  message,
  path: [...new Set([node, ...path])].map(({ name }) => name),
});

export function diagnose(runner: Runner, request: FeedRequest): DiagnosisInfo {
  const { sketch } = runner;
  const { loss, findings, notes, layers, weights, tensors } = sketch.session.diagnose(
    sketch.objective,
    runner.prepare(request),
  );
  return {
    loss,
    findings: findings.map((finding) => ({ ...toExplanation(finding), kind: finding.kind })),
    notes,
    layers: layers.map((layer) => ({ ...toReport(layer), weightGradientNorm: layer.weightGradientNorm })),
    weights: weights.map((weight) => ({ ...toReport(weight), ratio: weight.ratio })),
    tensors: new Map(Array.from(tensors, ([{ name }, report]) => [name, toReport(report)])),
    randomFeeds: readFeeds(sketch, request).random,
  };
}

export function explainNonFinite(runner: Runner, request: FeedRequest & { output: string }): Explanation {
  const feeds = runner.prepare(request);
  const found = runner.sketch.session.explainNonFinite(request.output, feeds);
  return found
    ? toExplanation(found)
    : { message: "Run again, every value was finite. It may depend on a random draw.", path: [] };
}

export function explainNoGradient(runner: Runner, { ys, xs, ...request }: FeedRequest & Derivative): Explanation {
  const { graph, session } = runner.sketch;
  const given = runner.prepare(request);
  const random = randomFeeds(runner.sketch, given, ys);
  const remark = random.size > 0 ? " This is for random values of the inputs that have none." : "";
  return graph.scratch(() => {
    const s = graph.root;
    const loss =
      ys.length === 1 && ys[0] ? ys[0] : s.addN(ys.map((y) => s.sum(s.reshape(s.cast(y, "float64"), [-1]), 0)));
    const { findings } = session.diagnose(loss, [...given, ...random], { xs });
    const message = findings.map((finding) => finding.message).join("\n\n") || "A gradient reaches every x.";
    return { message: message + remark, path: findings.map(({ node }) => node.name) };
  });
}

/**
 * Runs the tensor that `build` makes from an output's gradient, at the last run's values. The graph is left unchanged.
 */
function ofGradient(
  runner: Runner,
  { output, call }: GradientOf,
  build: (gradient: Output, x: Output) => Output,
): Tensor {
  const { sketch } = runner;
  const { graph, session } = sketch;
  const x = graph.output(output);
  return runner.asInLastRun((feeds) =>
    graph.scratch(() => {
      const gradient =
        call === null ? graph.addGradients(sketch.objective, x)[0] : graph.gradientCalls[call]?.gradients.get(x);
      if (!gradient) throw new Error("This gradient call does not pass through here.");
      return session.run([build(gradient, x)], feeds)[0] as Tensor;
    }),
  );
}

export const wholeGradient = (runner: Runner, request: GradientOf): Tensor =>
  ofGradient(runner, request, (gradient) => gradient);

export function saliency(runner: Runner, request: Parameters<RunningApi["saliency"]>[0]): Tensor {
  const { graph, loss } = runner.sketch;
  const s = graph.root;
  const [channels, pixels] = request.channelsFirst ? [1, [2, 3]] : [3, [1, 2]];
  // A pixel counts towards a class if it raises the class's score, or lowers the loss.
  const isScore = request.call !== null || loss?.kind === "element";
  return ofGradient(runner, request, (gradient, x) => {
    if (request.method === "saliency") return s.max(s.abs(gradient), channels);
    const importance = s.mean(isScore ? gradient : s.neg(gradient), pixels, { keepDims: true });
    return s.relu(s.sum(s.mul(x, importance), channels));
  });
}
