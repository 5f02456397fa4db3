import "./profile.css";
import { nameWithinCall } from "../state/bodies";
import { graph } from "../state/graph";
import { forgetProfile, measure, profile, profileProblem, totalTime } from "../state/profile";
import { formatTime } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";
import { ProblemNote } from "../ui/ProblemNote";
import { ShortList } from "../ui/ShortList";

const MAX_NODES = 5;

export function ProfilePanel() {
  const measured = profile.value.length > 0;
  return (
    <div class="stack profile">
      <div class="controls">
        <button type="button" onClick={measure}>
          {graph.value.training ? "Time a step" : "Time a run"}
        </button>
        {measured && (
          <button type="button" title="Show values in the drawing again" onClick={forgetProfile}>
            Clear
          </button>
        )}
      </div>
      <ProblemNote problem={profileProblem.value} />
      {measured ? (
        <Times />
      ) : (
        <p class="type muted">It lists the slowest nodes, and writes each box's time in the drawing.</p>
      )}
    </div>
  );
}

function Times() {
  const counts = new Map<string, number>();
  for (const { fate } of profile.value) counts.set(fate, (counts.get(fate) ?? 0) + 1);
  const timed = profile.value.filter(({ milliseconds }) => milliseconds > 0);
  const items = timed
    .sort((a, b) => b.milliseconds - a.milliseconds)
    .map(({ node, fate, milliseconds }) => (
      <li key={node} style={{ "--share": `${(100 * milliseconds) / totalTime.value}%` }}>
        <span>
          <NodeLink name={node} label={nameWithinCall(node)} />{" "}
          {fate !== "ran" && <span class="type muted">{fate}</span>}
        </span>
        <span class="code">{formatTime(milliseconds)}</span>
      </li>
    ));
  return (
    <>
      <p class="type">
        <strong>{formatTime(totalTime.value)}</strong>{" "}
        <span class="muted">{Array.from(counts, ([fate, count]) => `${count}\u00a0${fate}`).join(", ")}</span>
      </p>
      <ul aria-label="Slowest nodes">
        <ShortList items={items} most={MAX_NODES} wrap={(button) => <li>{button}</li>} />
      </ul>
    </>
  );
}
