// Each file in web/examples is an example. Its first line is a comment that holds its title.

import { sketchOf } from "../state/sketch";
import { show } from "../storage/autosave";
import { titleOf, unixLines } from "../storage/format";

export const EXAMPLE_PREFIX = "#example=";

/** From simple to advanced. An example that is not named here comes last. */
const ORDER =
  "squares matmul two-calls second-order scatter scatter-family scatter-mistake select-nan embedding spiral newton vanishing";

const scripts = import.meta.glob<string>("../../examples/*.js", { query: "?raw", import: "default", eager: true });
const rank = (id: string) => `${ORDER} ${id}`.split(" ").indexOf(id);

export const examples = Object.entries(scripts)
  .map(([path, text]) => ({ id: path.replace(/^.*\/|\.js$/g, ""), title: titleOf(text), script: unixLines(text) }))
  .sort((a, b) => rank(a.id) - rank(b.id));

export const FIRST_EXAMPLE = sketchOf(examples[0]?.script ?? "");

export function openExample(id: string): void {
  const example = examples.find((other) => other.id === id);
  if (example) show(sketchOf(example.script), { fragment: EXAMPLE_PREFIX + id });
}
