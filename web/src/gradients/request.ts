// What the Add gradients form asks for, and the line of script that says the same.

import { shortName } from "../sandbox/names";
import type { GraphInfo } from "../sandbox/protocol";

export interface GradientRequest {
  ys: string[];
  xs: string[];
  /** One per y, or none. */
  seeds: string[];
  scope: string;
}

/** The last call's ys and xs or, before any call, the last float of the graph against its inputs and variables. */
export function suggest({ nodes, gradientCalls }: GraphInfo): Pick<GradientRequest, "ys" | "xs"> {
  const lastCall = gradientCalls.at(-1);
  if (lastCall) return lastCall;
  const floats = (...roles: string[]) =>
    nodes
      .filter(({ role, owner }) => roles.includes(role) && owner === null)
      .flatMap(({ outputs }) => outputs.filter(({ dtype }) => dtype === "resource" || dtype?.startsWith("float")))
      .map(({ name }) => name);
  return { ys: floats("op").slice(-1), xs: floats("input", "variable").slice(0, 4) };
}

export function toScriptLine({ ys, xs, seeds, scope }: GradientRequest): string {
  const list = (outputs: string[]) => `[${outputs.map((name) => JSON.stringify(shortName(name))).join(", ")}]`;
  const options = [
    ...(scope ? [`scope: ${JSON.stringify(scope)}`] : []),
    ...(seeds.length > 0 ? [`seeds: ${list(seeds)}`] : []),
  ];
  return `graph.addGradients(${list(ys)}, ${list(xs)}${options.length > 0 ? `, { ${options.join(", ")} }` : ""});`;
}
