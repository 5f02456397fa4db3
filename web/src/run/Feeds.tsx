import { shortName } from "../sandbox/names";
import type { FeedInfo } from "../sandbox/protocol";
import { graph } from "../state/graph";
import { typedFeeds, typeFeed } from "../state/sketch";
import { run } from "../state/values";
import { formatType } from "../ui/format";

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

/** An empty field leaves the script's own value in force, and shows it. */
function FeedField({ feed }: { feed: FeedInfo }) {
  return (
    <label class="feed">
      <span class="code">{shortName(feed.name)}</span>
      <span class="type muted">{formatType(feed)}</span>
      <input
        aria-label={`Feed ${shortName(feed.name)}`}
        autocomplete="off"
        spellcheck={false}
        placeholder={feed.scripted ?? "No value yet"}
        value={typedFeeds.value.get(feed.name) ?? ""}
        onInput={(event) => typeFeed(feed.name, event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && run()}
      />
    </label>
  );
}
