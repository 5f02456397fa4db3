import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { checkGradients, explainNoGradient } from "../diagnosis/questions";
import { LineWriter } from "../editor/line-writer";
import { type Problem, toProblem } from "../rpc/problem";
import { setUnfolded } from "../state/folding";
import { ensureBuilt, graph, outputInfo, scriptProblem } from "../state/graph";
import { labelOf } from "../state/names";
import { showView, view } from "../state/panes";
import { script } from "../state/sketch";
import { ProblemNote } from "../ui/ProblemNote";
import { ShortList } from "../ui/ShortList";
import { GradientCalls } from "./GradientCalls";
import { ALL_WEIGHTS, expandAllWeights, type GradientRequest, suggest, toScriptLine } from "./request";
import { TensorField } from "./TensorField";

const MAX_CHIPS = 6;

const KINDS: Record<GradientRequest["kind"], { option: string; noun: string }> = {
  gradient: { option: "Gradients (reverse mode)", noun: "gradients" },
  jvp: { option: "JVP (forward mode)", noun: "JVP" },
  jacobian: { option: "Jacobian", noun: "Jacobian" },
  hessian: { option: "Hessian", noun: "Hessian" },
};

/** Lets the user build an ordered list of the graph's outputs. */
function Picker({ noun, picked, onChange }: { noun: "y" | "x"; picked: string[]; onChange(picked: string[]): void }) {
  const chips = picked.map((name, index) => {
    const label = name === ALL_WEIGHTS ? name : labelOf(name);
    return (
      <button
        key={`${index} ${name}`}
        type="button"
        class="chip"
        aria-label={`Remove ${noun} ${label}`}
        onClick={() => onChange(picked.toSpliced(index, 1))}
      >
        {label} <span class="muted">×</span>
      </button>
    );
  });
  return (
    <div class="output-picker">
      <ShortList items={chips} most={MAX_CHIPS} />
      <TensorField
        label={`Pick ${noun}`}
        placeholder="Type a name"
        offersAllWeights={noun === "x"}
        onPick={(output) => onChange([...picked, output])}
        onErase={() => onChange(picked.slice(0, -1))}
      />
    </div>
  );
}

export function GradientsPanel() {
  const edits = useSignal<Partial<GradientRequest>>({});
  const problem = useSignal<Problem | null>(null);
  const adding = useSignal(false);
  // An error applies only to the script that caused it, so an edit clears it.
  useEffect(() => script.subscribe(() => (problem.value = null)), []);

  const wanted: GradientRequest = { kind: "gradient", seeds: "", class: "", scope: "", ...suggest(), ...edits.value };
  const [ys = [], xs = []] = [wanted.ys, wanted.xs].map((names) =>
    names.filter((name) => name === ALL_WEIGHTS || outputInfo(name)),
  );
  const isReady = ys.length > 0 && xs.length > 0 && !scriptProblem.value;

  function edit(change: Partial<GradientRequest>) {
    edits.value = { ...edits.value, ...change };
    problem.value = null;
  }

  async function submit(event: Event) {
    event.preventDefault();
    if (adding.value) return;
    adding.value = true;
    try {
      await ensureBuilt();
      const writer = new LineWriter();
      await writer.append(toScriptLine(writer, { ...wanted, ys, xs, scope: wanted.scope.trim() }));
      setUnfolded([`${graph.value.gradientCalls.at(-1)?.scope}/`], true);
      showView(view.value === "Layers" || wanted.kind !== "gradient" ? "Graph" : view.value);
    } catch (error) {
      problem.value = toProblem(error);
    }
    adding.value = false;
  }

  const textField = (name: "seeds" | "class" | "scope", placeholder: string, disabled = false) => (
    <input
      id={`gradient-${name}`}
      {...{ placeholder, disabled }}
      autocomplete="off"
      spellcheck={false}
      value={wanted[name]}
      onInput={({ currentTarget }) => edit({ [name]: currentTarget.value })}
    />
  );
  const hasClasses = ys.some((y) => (outputInfo(y)?.shape?.at(-1) ?? 0) > 1);

  return (
    <>
      <form class="stack" onSubmit={submit}>
        <div class="fields">
          <label for="gradient-kind">Add</label>
          <select
            id="gradient-kind"
            value={wanted.kind}
            onChange={({ currentTarget }) =>
              edit({ kind: currentTarget.value as GradientRequest["kind"], seeds: "", class: "" })
            }
          >
            {Object.entries(KINDS).map(([kind, { option }]) => (
              <option key={kind} value={kind}>
                {option}
              </option>
            ))}
          </select>
          <span>Of</span>
          <Picker noun="y" picked={ys} onChange={(ys) => edit({ ys })} />
          <span>Against</span>
          <Picker noun="x" picked={xs} onChange={(xs) => edit({ xs })} />
          {wanted.kind === "gradient" && (hasClasses || wanted.class) && (
            <>
              <label for="gradient-class" title="Differentiate only this element of the last axis">
                Class
              </label>
              {textField("class", "all")}
            </>
          )}
          {(wanted.kind === "gradient" || wanted.kind === "jvp") && (
            <>
              <label
                for="gradient-seeds"
                title="Numbers, or a tensor's name. Put semicolons between those of several tensors."
              >
                {wanted.kind === "jvp" ? "Tangent" : "Seed"}
              </label>
              {textField("seeds", "ones", wanted.class !== "")}
            </>
          )}
          <label for="gradient-scope">Scope</label>
          {textField("scope", wanted.kind === "gradient" ? "gradients" : wanted.kind)}
        </div>
        <button type="submit" class="primary" disabled={!isReady}>
          Add {KINDS[wanted.kind].noun}
        </button>
        <div class="controls halves">
          <button
            type="button"
            class="small"
            disabled={!isReady}
            onClick={() => checkGradients(expandAllWeights({ ys, xs }))}
          >
            Check gradients
          </button>
          <button
            type="button"
            class="small"
            disabled={!isReady}
            onClick={() => explainNoGradient(expandAllWeights({ ys, xs }))}
          >
            Why no gradient?
          </button>
        </div>
        <ProblemNote problem={problem.value} />
      </form>
      <GradientCalls />
    </>
  );
}
