import { useSignal } from "@preact/signals";
import { shortName } from "../sandbox/names";
import type { FeedInfo } from "../sandbox/protocol";
import { graph } from "../state/graph";
import { typedFeeds, typeFeed } from "../state/sketch";
import { run } from "../state/values";
import { formatType } from "../ui/format";

const MOST_LINES = 5;

function runOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  void run();
}

export function Feeds() {
  const { feeds } = graph.value;
  if (feeds.length === 0) return null;
  return (
    <div class="stack">
      <h3>Feeds</h3>
      {feeds.map((feed) => (
        <FeedField key={feed.name} feed={feed} />
      ))}
    </div>
  );
}

/** The script's value, if it is shown in full and as it would be typed. */
const editableText = ({ scripted, dtype }: FeedInfo) => (dtype === "string" || scripted?.includes("…") ? "" : scripted);

/** A field starts from the script's own value. Emptied, it leaves that value in force. */
function FeedField({ feed }: { feed: FeedInfo }) {
  const editing = useSignal(false);
  const text = typedFeeds.value.get(feed.name) || (!editing.value && editableText(feed)) || "";
  return (
    <label class="feed">
      <span class="code">{shortName(feed.name)}</span>
      <span class="type muted">{formatType(feed)}</span>
      <textarea
        rows={Math.min(text.trimEnd().split("\n").length, MOST_LINES)}
        wrap="off"
        aria-label={`Feed ${shortName(feed.name)}`}
        autocomplete="off"
        spellcheck={false}
        placeholder={feed.scripted ?? "No value yet"}
        value={text}
        onInput={(event) => {
          typeFeed(feed.name, event.currentTarget.value);
          editing.value = true;
        }}
        onBlur={() => (editing.value = false)}
        onKeyDown={runOnEnter}
      />
    </label>
  );
}
