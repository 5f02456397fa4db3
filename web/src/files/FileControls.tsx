import "./files.css";
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { type Problem, toProblem } from "../rpc/problem";
import { ProblemNote } from "../ui/ProblemNote";
import { examples, openExample } from "./examples";
import { openFile } from "./open";

export function ExamplePicker() {
  return (
    <select
      class="example-picker"
      aria-label="Examples"
      onChange={({ currentTarget: list }) => {
        openExample(list.value);
        list.value = "";
      }}
    >
      <option value="">Examples</option>
      {examples.map(({ id, title }) => (
        <option key={id} value={id}>
          {title}
        </option>
      ))}
    </select>
  );
}

export function OpenButton() {
  const chooser = useRef<HTMLInputElement>(null);
  const problem = useSignal<Problem | null>(null);

  async function open(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    input.value = ""; // So that choosing the same file again is a change too.
    problem.value = null;
    try {
      await openFile(file);
    } catch (error) {
      problem.value = { message: `Cannot open ${file.name}. ${toProblem(error).message}` };
    }
  }

  return (
    <>
      <button type="button" title="Open a TensorFlow .pb or .pbtxt" onClick={() => chooser.current?.click()}>
        Open
      </button>
      <input ref={chooser} type="file" hidden onChange={(event) => open(event.currentTarget)} />
      {problem.value && (
        <div class="stack file-problem">
          <ProblemNote problem={problem.value} />
          <button type="button" onClick={() => (problem.value = null)}>
            Dismiss
          </button>
        </div>
      )}
    </>
  );
}
