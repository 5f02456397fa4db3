// Infers the type of the expression before a dot, so that completion offers ops only where they exist.

import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { SyntaxNode } from "@lezer/common";
import { graph } from "../state/graph";
import { opWords } from "./vocabulary";

type Receiver = "graph" | "model" | "scope" | "output" | "other";

const GIVES_SCOPE = /^(?:subScope|with[A-Z]\w+|colocateWith|clearColocation)$/;
const TAKES_BODIES = /\.(?:cond|whileLoop|customGradient)$/;
const GIVES_OUTPUT = new Set([
  ...["constant", "variable", "zeros", "ones"],
  ...opWords.filter(({ op }) => op?.outputs.length === 1 && !op.outputs[0]?.list).map(({ name }) => name),
]);
const MAX_DEPTH = 200;

function receiverOf(state: EditorState, expression: SyntaxNode | null, depth = 0): Receiver {
  if (!expression || depth > MAX_DEPTH) return "other";
  const text = (node: SyntaxNode | null | undefined) => (node ? state.sliceDoc(node.from, node.to) : "");
  const of = (node: SyntaxNode | null | undefined) => receiverOf(state, node ?? null, depth + 1);

  function ofVariable(name: string): Receiver {
    for (let outer = expression?.parent; outer; outer = outer.parent) {
      const position = outer.getChild("ParamList")?.getChildren("VariableDefinition").map(text).indexOf(name) ?? -1;
      // A callback that builds a body takes a scope as its first parameter, and tensors as the rest.
      if (position >= 0)
        return !TAKES_BODIES.test(text(outer.parent?.prevSibling)) ? "other" : position === 0 ? "scope" : "output";
      const definition = outer
        .getChildren("VariableDeclaration")
        .flatMap((declaration) => declaration.getChildren("VariableDefinition"))
        .find((each) => text(each) === name);
      const declared = of(definition?.nextSibling?.nextSibling);
      if (definition && (declared !== "other" || outer.parent)) return declared;
    }
    // The last build knows types that the text does not show, such as what the script's own functions return.
    const builtIn = name === "s" ? "scope" : name === "graph" || name === "model" ? name : "other";
    const known = graph.peek().variables.get(name) ?? "other";
    return known === "other" ? builtIn : known;
  }

  if (expression.name === "VariableName") return ofVariable(text(expression));
  if (expression.name === "ParenthesizedExpression") return of(expression.firstChild?.nextSibling);
  const isCall = expression.name === "CallExpression";
  const member = isCall ? expression.firstChild : expression;
  if (member?.name !== "MemberExpression") return "other";
  const [object, name] = [of(member.firstChild), text(member.getChild("PropertyName"))];
  if (object === "graph") return name === "root" ? "scope" : name === "output" && isCall ? "output" : "other";
  if (!isCall || (object !== "scope" && object !== "output")) return "other";
  return GIVES_SCOPE.test(name) ? "scope" : GIVES_OUTPUT.has(name) ? "output" : "other";
}

/** Infers the type of the expression before the dot at a position. Returns undefined if there is no dot. */
export function receiverAt(state: EditorState, position: number): Receiver | undefined {
  const [access] = /(?<!\.)\.\s*$/.exec(state.sliceDoc(Math.max(0, position - 200), position)) ?? [];
  if (!access) return undefined;
  const member = syntaxTree(state).resolveInner(position - access.length, 1).parent;
  return member?.name === "MemberExpression" ? receiverOf(state, member.firstChild) : "other";
}
