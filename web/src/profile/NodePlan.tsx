import type { NodeTime } from "../sandbox/running";
import { profile, profileByNode, totalTime } from "../state/profile";
import { formatTime } from "../ui/format";
import { NodeLink } from "../ui/NodeLink";
import { ShortList } from "../ui/ShortList";

const MAX_LINKS = 4;

const MEANINGS: Record<NodeTime["fate"], string> = {
  ran: "Ran by itself.",
  fused: "Fused: it ran in one pass with other elementwise nodes.",
  folded: "Folded: it was computed once, when the plan was made.",
  merged: "Merged: the result of an equal node serves for it.",
  dropped: "Dropped: it changes nothing, or the plan does not need it.",
  sparse: "Sparse: only the rows that it touches are written.",
};

/** Shows what the profiled execution plan did with a node. */
export function NodePlan({ name }: { name: string }) {
  const entry = profileByNode.value.get(name);
  if (!entry) return null;
  const { fate, milliseconds } = entry;
  const sharesPass = (other: NodeTime) => fate === "fused" && other.fate === fate && other.with === entry.with;
  const others = profile.value
    .filter((other) => other !== entry && (other.node === entry.with || other.with === name || sharesPass(other)))
    .map(({ node }) => (
      <li key={node}>
        <NodeLink name={node} />
      </li>
    ));
  return (
    <div class="card stack">
      {milliseconds > 0 && (
        <strong>
          {formatTime(milliseconds)}, {Math.round((100 * milliseconds) / totalTime.value)}% of the time
        </strong>
      )}
      <p>{MEANINGS[fate]}</p>
      {others.length > 0 && (
        <div>
          <h3>With</h3>
          <ul>
            <ShortList items={others} most={MAX_LINKS} wrap={(button) => <li>{button}</li>} />
          </ul>
        </div>
      )}
    </div>
  );
}
