// Each file in web/examples is an example. Its first line is a comment that holds its title.

import { openSketch } from "../state/sketch";

export const FIRST_EXAMPLE = "squares";

const scripts = import.meta.glob<string>("../../examples/*.js", { query: "?raw", import: "default", eager: true });

export const examples = Object.entries(scripts).map(([path, text]) => {
  const script = text.replaceAll("\r\n", "\n");
  return { id: path.replace(/^.*\/|\.js$/g, ""), title: script.slice("// ".length, script.indexOf("\n")), script };
});

export function openExample(id: string): void {
  const example = examples.find((other) => other.id === id);
  if (example) openSketch({ script: example.script, files: new Map() });
}
