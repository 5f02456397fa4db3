// Provides the editor's completions and hover documentation.

import {
  acceptCompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import { type EditorView, hoverTooltip, keymap, type Tooltip } from "@codemirror/view";
import { graph } from "../state/graph";
import { receiverAt } from "./receivers";
import { globalWords, graphWords, modelWords, outputWords, scopeWords, type Word } from "./vocabulary";

const element = (tag: string, textContent: string, className = "") =>
  Object.assign(document.createElement(tag), { textContent, className });

function describe({ signature, doc }: Word): HTMLElement {
  const meaning = element("p", "");
  meaning.append(...doc.split("`").map((part, index) => (index % 2 ? element("code", part, "code") : part)));
  const card = element("div", "", "stack word-doc");
  card.append(element("strong", signature, "code"), meaning);
  return card;
}

const MEMBERS = { graph: graphWords, model: modelWords, scope: scopeWords, output: outputWords, other: [] };

/** Lists the words that are valid at position `from`. */
function wordsAt(state: EditorState, from: number): Word[] {
  if (/Comment|String/.test(syntaxTree(state).resolveInner(from, -1).name)) return [];
  const receiver = receiverAt(state, from);
  return receiver ? MEMBERS[receiver] : globalWords;
}

const toCompletion = (word: Word): Completion => ({
  label: word.name,
  type: word.signature === word.name ? "variable" : "function",
  detail: word.signature.slice(word.name.length),
  info: () => describe(word),
});

function complete(context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const token = syntaxTree(state).resolveInner(pos, -1);
  if (token.name === "String" && explicit) {
    const { named, nodes } = graph.peek();
    const taken = new Set(named.map(({ name }) => name));
    const options = [
      ...named.map(({ name, role }) => ({ label: name, detail: role, boost: 1 })),
      ...nodes.filter(({ name }) => !taken.has(name)).map(({ name, op }) => ({ label: name, detail: op })),
    ];
    return { from: token.from + 1, options };
  }
  if (token.name === "VariableDefinition") return null;
  const from = context.matchBefore(/[\w$]+/)?.from ?? pos;
  if (from === pos && !explicit && !context.matchBefore(/\./)) return null;
  return { from, options: wordsAt(state, from).map(toCompletion), validFor: /^[\w$]*$/ };
}

function explain({ state }: EditorView, pos: number): Tooltip | null {
  const range = state.wordAt(pos);
  if (!range) return null;
  const word = wordsAt(state, range.from).find(({ name }) => name === state.sliceDoc(range.from, range.to));
  return word ? { pos: range.from, end: range.to, create: () => ({ dom: describe(word) }) } : null;
}

export const help = [
  javascriptLanguage.data.of({ autocomplete: complete }),
  hoverTooltip(explain),
  keymap.of([{ key: "Tab", run: acceptCompletion }]),
];
