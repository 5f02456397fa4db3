import "./editor.css";
import { useLayoutEffect, useRef } from "preact/hooks";
import { scriptProblem } from "../state/graph";
import { ProblemNote } from "../ui/ProblemNote";
import { mountEditor } from "./editor";

export function EditorPane() {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (host.current ? mountEditor(host.current) : undefined), []);
  return (
    <section class="editor" aria-label="Script">
      <div class="bar">
        <h2>Script</h2>
      </div>
      <div class="editor-host" ref={host} />
      <ProblemNote problem={scriptProblem.value} />
    </section>
  );
}
