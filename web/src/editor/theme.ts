// Styles CodeMirror with the page's design tokens, so that one theme serves light and dark.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const parts = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--text-code)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
  // The rest of a wrapped line is indented, so that it does not look like a new statement.
  ".cm-line": { padding: "0 var(--space-1) 0 4ch", textIndent: "-4ch" },
  ".cm-gutters": { border: "none", background: "var(--surface)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { paddingLeft: "var(--space-3)" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLineGutter": { color: "var(--accent)" },
  ".cm-cursor": { borderLeftColor: "var(--ink)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: "color-mix(in srgb, var(--accent) 24%, transparent)",
  },
  ".cm-selectionMatch, &.cm-focused .cm-matchingBracket": { background: "var(--accent-wash)" },
  ".cm-tooltip, .cm-panels": { border: "1px solid var(--outline)", background: "var(--raised)", color: "var(--ink)" },
  ".cm-tooltip": { maxWidth: "min(60ch, 90vw)", borderRadius: "var(--radius)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
  ".cm-tooltip.cm-completionInfo": { padding: "0" },
  ".cm-completionDetail": { marginLeft: "0", fontStyle: "normal", opacity: "0.8" },
  ".cm-completionIcon": { display: "none" },
  ".cm-button": { background: "var(--raised)" },
  ".cm-textfield": { background: "var(--surface)" },
});

const syntax = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--code-keyword)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-number)" },
  { tag: [tags.function(tags.propertyName), tags.function(tags.variableName)], color: "var(--code-call)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

export const theme = [parts, syntaxHighlighting(syntax)];
