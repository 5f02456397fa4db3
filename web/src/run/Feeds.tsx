import { useSignal } from "@preact/signals";
import { diagnose, setRandomFeeds } from "../diagnosis/request";
import { chooseFiles } from "../files/incoming";
import { openFeed } from "../files/open";
import { isPicture } from "../pictures/feed";
import { PictureFeed } from "../pictures/PictureFeed";
import { toProblem } from "../rpc/problem";
import type { FeedInfo } from "../sandbox/protocol";
import { graph } from "../state/graph";
import { modelFeeds, signature, signatureName } from "../state/model";
import { labelOf } from "../state/names";
import { notify } from "../state/notice";
import { panel } from "../state/panes";
import { feedFiles, setFeedFile, typedFeeds, typeFeed } from "../state/sketch";
import { emptyFeeds, run } from "../state/values";
import { formatType } from "../ui/format";
import { hasSlider, Slider } from "./Slider";

const MAX_LINES = 5;

function runOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  void (panel.value === "Diagnose" ? diagnose() : run());
}

export function Feeds() {
  const { signatures, hasRandomFeeds } = graph.value;
  if (modelFeeds.value.length === 0 && signatures.length < 2) return null;
  return (
    <div class="stack">
      <div class="controls spread">
        <h3>Feeds</h3>
        {(hasRandomFeeds || emptyFeeds.value.length > 0) && (
          <label class="random-feeds" title="Give each input that has no value a random one">
            <input
              type="checkbox"
              checked={hasRandomFeeds}
              onChange={({ currentTarget }) =>
                setRandomFeeds(currentTarget.checked).catch((error) => notify(toProblem(error).message, "problem"))
              }
            />
            Random batch
          </label>
        )}
        {signatures.length > 1 && (
          <select
            class="small"
            aria-label="Signature"
            title="The model's signature"
            value={signature.value?.name}
            onChange={({ currentTarget }) => (signatureName.value = currentTarget.value)}
          >
            {signatures.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </div>
      {modelFeeds.value.map((feed) => (
        <Feed key={feed.name} feed={feed} />
      ))}
    </div>
  );
}

function Feed({ feed }: { feed: FeedInfo }) {
  const file = feedFiles.value.get(feed.name);
  const name = labelOf(feed.name);
  async function choose() {
    const [chosen] = await chooseFiles({ accept: ".npy,.npz,.csv,.tsv,.txt,.json,.png,.jpg,.jpeg" });
    if (chosen) await openFeed(feed.name, chosen);
  }
  return (
    <div class="feed" data-feed={feed.name}>
      <span class="code">{name}</span>
      <span class="type muted">{formatType(feed)}</span>
      <div class="feed-value">
        {file ? <span class="code feed-file">{file.name}</span> : <FeedField feed={feed} />}
        {file ? (
          <button type="button" aria-label={`Remove the file for ${name}`} onClick={() => setFeedFile(feed.name, null)}>
            Remove
          </button>
        ) : (
          <button
            type="button"
            aria-label={`File for ${name}`}
            title="Read a .npy, .npz, CSV or JSON file, or a PNG or JPEG"
            onClick={choose}
          >
            File
          </button>
        )}
      </div>
      {hasSlider(feed) && <Slider feed={feed} />}
      {file && isPicture(file) && <PictureFeed feed={feed} file={file} />}
    </div>
  );
}

/** Returns the script's value for a feed if its text is complete and could be typed back in. */
const editableText = ({ scripted, dtype }: FeedInfo) => (dtype === "string" || scripted?.includes("…") ? "" : scripted);

/** The field starts with the script's value for the feed. If the user empties it, the script's value still applies. */
function FeedField({ feed }: { feed: FeedInfo }) {
  const editing = useSignal(false);
  const text = typedFeeds.value.get(feed.name) || (!editing.value && editableText(feed)) || "";
  return (
    <textarea
      rows={Math.min(text.trimEnd().split("\n").length, MAX_LINES)}
      wrap="off"
      aria-label={`Feed ${labelOf(feed.name)}`}
      autocomplete="off"
      spellcheck={false}
      placeholder={
        feed.scripted ?? (graph.value.hasRandomFeeds && feed.name !== "labels:0" ? "Random" : "Type it, or drop a file")
      }
      value={text}
      onInput={(event) => {
        typeFeed(feed.name, event.currentTarget.value);
        editing.value = true;
      }}
      onBlur={() => (editing.value = false)}
      onKeyDown={runOnEnter}
    />
  );
}
