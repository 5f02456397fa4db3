import type { GradientReport } from "../sandbox/running";
import type { Answer } from "../state/current";
import { labelOf } from "../state/names";
import { formatElement, formatShape } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";
import { ProblemNote } from "../ui/ProblemNote";
import { ShortList } from "../ui/ShortList";
import { Message } from "./Message";
import { dismiss } from "./questions";

const MAX_COMPARISONS = 8;
const MAX_LINKS = 6;
const MARKS = { agrees: "✓", disagrees: "✗", "cannot tell": "?" };
const SEVERITY = { agrees: 0, "cannot tell": 1, disagrees: 2 };

function Comparisons({ report: { comparisons } }: { report: GradientReport }) {
  const worst = [...comparisons]
    .sort((a, b) => SEVERITY[b.verdict] - SEVERITY[a.verdict] || b.error - a.error)
    .slice(0, MAX_COMPARISONS);
  return (
    <table class="comparisons">
      <caption>
        {worst.length < comparisons.length && `The ${worst.length} furthest apart, of ${comparisons.length}. `}
        Unless y is a scalar, its elements are weighted unevenly so that errors cannot cancel. These numbers then differ
        from those under Results.
      </caption>
      <thead>
        <tr>
          <th scope="col">Element</th>
          <th scope="col">Gradient</th>
          <th scope="col">Finite difference</th>
        </tr>
      </thead>
      <tbody>
        {worst.map(({ x, index, analytic, numeric, verdict }) => (
          <tr key={`${x} ${index}`} class={verdict === "disagrees" ? "differs" : undefined}>
            <th scope="row">
              {MARKS[verdict]} {labelOf(x)}
              {index.length > 0 && formatShape(index)}
            </th>
            <td>{formatElement(analytic, "float64", 4)}</td>
            <td>{formatElement(numeric, "float64", 4)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function AnswerCard({ answer: { question, explanation, problem } }: { answer: Answer }) {
  const links = explanation?.path.map((name) => <NodeLink key={name} name={name} />) ?? [];
  return (
    <div class="answer stack" role="status" aria-label={question}>
      <div class="controls spread">
        <h2>{question}</h2>
        <button type="button" class="small" onClick={dismiss}>
          Close
        </button>
      </div>
      <ProblemNote problem={problem} />
      {explanation && <Message text={explanation.message} />}
      {links.length > 0 && (
        <p class="trail">
          <ShortList items={links} most={MAX_LINKS} />
        </p>
      )}
      {explanation && "comparisons" in explanation && <Comparisons report={explanation} />}
    </div>
  );
}
