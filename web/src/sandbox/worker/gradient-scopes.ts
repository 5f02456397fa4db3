import type { GradientCallInfo, NodeInfo } from "../protocol";

/** Matches the scope in which TensorFlow's Python API puts the nodes of one gradient. */
const PYTHON_SCOPE = /^(?:.*?\/)??(?:gradients|gradient_tape)(?:_\d+)?(?=\/)/;

/** Sets each gradient node's `gradientScope`. Returns the file's own scopes, followed by the scopes of the calls. */
export function assignGradientScopes(nodes: NodeInfo[], calls: GradientCallInfo[]): string[] {
  const scopeOf = ({ name, fromFile, gradientCall }: NodeInfo) =>
    fromFile && gradientCall === null ? PYTHON_SCOPE.exec(name)?.[0] : undefined;
  const inFile = [...new Set(nodes.flatMap((node) => (node.origin === null ? [] : (scopeOf(node) ?? []))))];
  for (const node of nodes) {
    const index = inFile.indexOf(scopeOf(node) ?? "");
    if (node.gradientCall !== null) node.gradientScope = inFile.length + node.gradientCall;
    else if (index >= 0) node.gradientScope = index;
  }
  return [...inFile, ...calls.map(({ scope }) => scope)];
}
