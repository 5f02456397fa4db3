// Each file in web/examples is an example. Its first line is a comment that holds its title.

import { diagnose } from "../diagnosis/request";
import { type Sketch, sketchOf } from "../state/current";
import { loadedPath } from "../state/sketch";
import { show } from "../storage/autosave";
import { fromBase64, titleOf, unixLines } from "../storage/format";

export const EXAMPLE_PREFIX = "#example=";

/** The examples are listed from simple to advanced. An example that is not named here comes last. */
const ORDER = `squares neuron matmul two-calls second-order forward-mode hessian straight-through scatter scatter-family
scatter-mistake select-nan embedding spiral newton vanishing dead-relu deep-sigmoid masked-row detached-branch
grad-cam`.split(/\s/);

/** For each example, maps the name of a feed file in the sketch to its path in examples/models. */
const FEED_FILES: Record<string, Record<string, string>> = {
  "grad-cam": { "feed:image:0/triangle.png": "triangle.png" },
};

const scripts = import.meta.glob<string>("../../examples/*.js", { query: "?raw", import: "default", eager: true });
const dataUrls = import.meta.glob<string>(["../../../examples/models/**", "!**/*.py"], {
  query: "?url&inline",
  import: "default",
  eager: true,
});
const modelFiles = new Map(Object.entries(dataUrls).map(([path, url]) => [path.replace(/^.*?\/models\//, ""), url]));

const rank = (id: string) => [...ORDER, id].indexOf(id);

export const examples = Object.entries(scripts)
  .map(([path, text]) => ({
    id: path.replace(/^.*\/|\.js$/g, ""),
    title: titleOf(text),
    script: unixLines(text),
    model: loadedPath(text),
  }))
  .sort((a, b) => rank(a.id) - rank(b.id));

function toSketch({ id, script, model }: (typeof examples)[number]): Sketch {
  const own = [...modelFiles.keys()].filter((path) => path.split("/")[0] === model?.split("/")[0]);
  const paths = [...own.map((path) => [path, path] as const), ...Object.entries(FEED_FILES[id] ?? {})];
  return sketchOf(
    script,
    new Map(paths.map(([name, path]) => [name, fromBase64(modelFiles.get(path)?.split(",")[1] ?? "")])),
  );
}

export const FIRST_EXAMPLE = sketchOf(examples[0]?.script ?? "");

/** Opens an example, and diagnoses it at once if it loads a model. */
export function openExample(id: string, fragment = EXAMPLE_PREFIX + id): void {
  const example = examples.find((other) => other.id === id);
  if (!example) return;
  show(toSketch(example), { fragment });
  if (example.model) void diagnose();
}
