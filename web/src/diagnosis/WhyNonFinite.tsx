import type { Preview } from "../sandbox/running";
import { hasNonFinite } from "../values/grid";
import { explainNonFinite } from "./questions";

/** Shows a button that asks why a value is NaN or infinite. It shows nothing for a finite value. */
export function WhyNonFinite({ output, value: { summary } }: { output: string; value: Preview }) {
  if (!hasNonFinite(summary)) return null;
  const question = summary.nans > 0 ? "Why is this NaN?" : "Why is this infinite?";
  return (
    <button type="button" class="small why" onClick={() => explainNonFinite(question, output)}>
      {question}
    </button>
  );
}
