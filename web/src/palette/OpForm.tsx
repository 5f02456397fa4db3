import { useSignal } from "@preact/signals";
import type { OpInfo } from "gradscope";
import { LineWriter } from "../editor/line-writer";
import { type Problem, toProblem } from "../rpc/problem";
import { ensureBuilt, graph, outputInfo } from "../state/graph";
import { showNode } from "../state/highlight";
import { selectableTensors } from "../state/names";
import { formatType } from "../ui/format";
import { ProblemNote } from "../ui/ProblemNote";
import { type Field, type FormValues, fieldsOf, toLine, VARIABLE } from "./line";

export function OpForm({ op, onAdded }: { op: OpInfo; onAdded(): void }) {
  const formValues = useSignal<FormValues>({});
  const name = useSignal("");
  const problem = useSignal<Problem | null>(null);
  const adding = useSignal(false);
  const line = (writer = new LineWriter()) => toLine(writer, op, name.value.trim(), formValues.value);

  function preview(): string {
    try {
      return line();
    } catch {
      return "";
    }
  }

  async function submit(event: Event) {
    event.preventDefault();
    adding.value = true;
    try {
      await ensureBuilt();
      const writer = new LineWriter();
      await writer.append(line(writer));
      const added = graph.value.nodes.at(-1);
      if (added) showNode(added.name);
      onAdded();
    } catch (error) {
      problem.value = toProblem(error);
    }
    adding.value = false;
  }

  const row = ({ name, type, choices, hint }: Field) => (
    <label key={name}>
      <span>{name}</span>
      <input
        list={type.startsWith("input") ? "palette-outputs" : `palette-${name}-choices`}
        placeholder={type === "type" ? choices.slice(0, 2).join(", ") : hint}
        autocomplete="off"
        onInput={({ currentTarget }) => (formValues.value = { ...formValues.value, [name]: currentTarget.value })}
      />
      <datalist id={`palette-${name}-choices`}>
        {choices.map((choice) => (
          <option key={choice} value={choice} />
        ))}
      </datalist>
    </label>
  );

  return (
    <form class="stack op-form" spellcheck={false} onSubmit={submit} onInput={() => (problem.value = null)}>
      {fieldsOf(op)
        .filter(({ optional }) => !optional)
        .map(row)}
      <h3>Optional</h3>
      <label>
        <span>Node name</span>
        <input
          placeholder={op === VARIABLE ? op.builder : op.name}
          onInput={({ currentTarget }) => (name.value = currentTarget.value)}
        />
      </label>
      {fieldsOf(op)
        .filter(({ optional }) => optional)
        .map(row)}
      <datalist id="palette-outputs">
        {selectableTensors.value.map(({ name, output }) => {
          const info = outputInfo(output);
          return info && <option key={name} value={name} label={formatType(info)} />;
        })}
      </datalist>
      <ProblemNote problem={problem.value} />
      <div class="op-line">
        <code class="code">{preview()}</code>
        <button type="submit" class="primary" disabled={adding.value}>
          Add line
        </button>
      </div>
    </form>
  );
}
