import "./diagnosis.css";
import type { DiagnosisInfo } from "../sandbox/running";
import { diagnosis } from "../state/backprop";
import { outcome, type View } from "../state/current";
import { graph } from "../state/graph";
import { highlightPath } from "../state/highlight";
import { showView, view } from "../state/panes";
import { AnswerCard } from "./AnswerCard";
import { Message } from "./Message";
import { answer } from "./questions";

const VIEWS: View[] = ["Backprop", "Graph", "Layers"];

function FindingCard({ finding: { kind, message, path } }: { finding: DiagnosisInfo["findings"][number] }) {
  function showIn(name: View) {
    showView(name);
    highlightPath(path.slice(0, 1));
  }
  return (
    <li class="finding">
      <div class="controls">
        <strong class="kind">{kind}</strong>
        <span class="muted">Show in</span>
        {VIEWS.map((name) => (
          <button key={name} type="button" class="link" aria-label={`Show in ${name}`} onClick={() => showIn(name)}>
            {name}
          </button>
        ))}
      </div>
      <Message text={message} />
    </li>
  );
}

function randomRemark({ randomFeeds }: DiagnosisInfo): string {
  const parts = [
    randomFeeds.length > 0 && "a random batch",
    graph.value.loss?.hasRandomLabels && "random labels",
  ].filter(Boolean);
  return parts.length > 0 ? `With ${parts.join(" and ")}.` : "";
}

/** Shows the answer to the last question above the view, or the diagnosis's findings if there is no answer. */
export function Findings() {
  if (answer.value) {
    return (
      <div class="findings">
        <AnswerCard answer={answer.value} />
      </div>
    );
  }
  const found = diagnosis.value;
  if (!found || outcome.value.diagnosisProblem.value) return null;
  return (
    <section class={`findings ${view.value === "Layers" ? "" : "brief"}`} aria-label="Findings" aria-live="polite">
      {found.findings.length === 0 ? (
        <p class="healthy">
          <strong>No findings.</strong> <span class="muted">{randomRemark(found)}</span>
        </p>
      ) : (
        <ul>
          {found.findings.map((finding, index) => (
            <FindingCard key={index} finding={finding} />
          ))}
        </ul>
      )}
    </section>
  );
}
