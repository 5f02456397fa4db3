// Mounts CodeMirror and keeps it in sync with the sketch's state.

import { isolateHistory } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { basicSetup } from "codemirror";
import type { Problem } from "../rpc/problem";
import { current } from "../state/current";
import { selectedLine, wantedLine } from "../state/cursor";
import { scriptProblem } from "../state/graph";
import { help } from "./help";
import { lines, markLine, moveCursor } from "./lines";
import { theme } from "./theme";

/** Shows a script that was set from outside the editor, as one step that Undo takes back. */
function showScript(view: EditorView, next: string): void {
  const shown = view.state.doc.toString();
  if (next === shown) return;
  let kept = 0;
  while (kept < shown.length && shown[kept] === next[kept]) kept++;
  view.dispatch({
    changes: { from: kept, to: shown.length, insert: next.slice(kept) },
    selection: { anchor: kept },
    scrollIntoView: true,
    annotations: isolateHistory.of("full"),
  });
}

function toDiagnostics(doc: Text, problem: Problem | null): Diagnostic[] {
  if (!problem?.line) return [];
  const { from, to } = doc.line(Math.min(problem.line, doc.lines));
  return [{ from, to, severity: "error", message: problem.message }];
}

/** Creates the editor, and returns the function that removes it. */
export function mountEditor(parent: HTMLElement): () => void {
  const { script } = current.peek();
  wantedLine.value = null;
  const view = new EditorView({
    parent,
    doc: script.peek(),
    extensions: [
      basicSetup,
      javascript(),
      help,
      lines,
      theme,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Script", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) script.value = state.doc.toString();
      }),
    ],
  });
  const subscriptions = [
    script.subscribe((next) => showScript(view, next)),
    selectedLine.subscribe((line) => markLine(view, line)),
    wantedLine.subscribe((wanted) => wanted && moveCursor(view, wanted.line)),
    scriptProblem.subscribe((problem) =>
      view.dispatch(setDiagnostics(view.state, toDiagnostics(view.state.doc, problem))),
    ),
  ];
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    view.destroy();
  };
}
