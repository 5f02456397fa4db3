import "./gradients.css";
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { type Problem, toProblem } from "../rpc/problem";
import { reveal } from "../state/folding";
import { appendLine, graph, graphSketchNumber, outputInfo, scriptProblem } from "../state/graph";
import { script } from "../state/sketch";
import { ProblemNote } from "../ui/ProblemNote";
import { OutputPicker } from "./OutputPicker";
import { type GradientRequest, suggest, toScriptLine } from "./request";

export function AddGradients() {
  return (
    <section class="add-gradients" aria-label="Gradients">
      <div class="bar">
        <h2>Gradients</h2>
      </div>
      <Form key={graphSketchNumber.value} />
    </section>
  );
}

function Form() {
  const edits = useSignal<Partial<GradientRequest>>({});
  const problem = useSignal<Problem | null>(null);
  const adding = useSignal(false);
  // A refusal is about the script as it was.
  useEffect(() => script.subscribe(() => (problem.value = null)), []);

  const wanted = { seeds: [], ...suggest(), ...edits.value };
  const [ys = [], xs = [], seeds = []] = [wanted.ys, wanted.xs, wanted.seeds].map((names) => names.filter(outputInfo));
  const scope = edits.value.scope ?? "";
  const ready = ys.length > 0 && xs.length > 0 && !scriptProblem.value && !adding.value;

  function edit(change: Partial<GradientRequest>) {
    edits.value = { ...edits.value, ...change };
    problem.value = null;
  }

  async function submit(event: Event) {
    event.preventDefault();
    adding.value = true;
    try {
      await appendLine(toScriptLine({ ys, xs, seeds, scope: scope.trim() }));
      const [first] = graph.value.gradientCalls.at(-1)?.nodes ?? [];
      if (first) reveal(first);
    } catch (error) {
      problem.value = toProblem(error);
    }
    adding.value = false;
  }

  return (
    <form class="stack section-body" onSubmit={submit}>
      <div class="fields">
        <span>Of (ys)</span>
        <OutputPicker noun="y" picked={ys} onChange={(ys) => edit({ ys })} />
        <span>With respect to (xs)</span>
        <OutputPicker noun="x" picked={xs} onChange={(xs) => edit({ xs })} />
        <span title="One for each y. Without seeds, each y is weighted by ones.">Seeds (optional)</span>
        <OutputPicker noun="seed" picked={seeds} onChange={(seeds) => edit({ seeds })} />
        <label for="scope-name">Scope name</label>
        <div class="submit-row">
          <input
            id="scope-name"
            placeholder="gradients"
            autocomplete="off"
            spellcheck={false}
            value={scope}
            onInput={(event) => edit({ scope: event.currentTarget.value })}
          />
          <button type="submit" disabled={!ready}>
            Add gradients
          </button>
        </div>
      </div>
      <ProblemNote problem={problem.value} />
    </form>
  );
}
