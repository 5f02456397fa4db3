import { toProblem } from "../rpc/problem";
import { PICTURE_CHOICES } from "../sandbox/picture";
import type { FeedInfo, PictureOptions } from "../sandbox/protocol";
import type { FeedFile } from "../state/current";
import { editScript, graph, replaceLine } from "../state/graph";
import { labelOf, scriptName } from "../state/names";
import { notify } from "../state/notice";
import { ProblemNote } from "../ui/ProblemNote";
import { useAsync } from "../ui/use-async";
import { pictureOptions, resized } from "./feed";
import { Pixels } from "./Pixels";

const LABELS = { fit: "Fit", scale: "Scale", layout: "Layout", channels: "Colours" };

/** Writes the `picture` line of the script. */
function choose(feed: FeedInfo, change: Partial<PictureOptions>): void {
  const start = `picture(${JSON.stringify(scriptName(feed.name))}`;
  function edit(script: string): string {
    // The options are read here because an earlier edit may have changed them since this edit was queued.
    const chosen = graph.peek().feeds.find(({ name }) => name === feed.name)?.picture;
    const options = Object.entries({ ...chosen, ...change }).map(
      ([name, value]) => `${name}: ${JSON.stringify(value).replace(",", ", ")}`,
    );
    return replaceLine(
      script,
      (old) => old.startsWith(start) && old.endsWith(");"),
      `${start}, { ${options.join(", ")} });`,
    );
  }
  editScript(edit).catch((error) => notify(toProblem(error).message, "problem"));
}

/** Shows the picture as the model receives it, with the options that convert it to numbers. */
export function PictureFeed({ feed, file }: { feed: FeedInfo; file: FeedFile }) {
  const { value, problem } = useAsync(
    async () => {
      const options = pictureOptions(feed);
      return { options, image: await resized(file, options) };
    },
    [feed, file],
    { keepsLast: true },
  );
  if (!value) return <ProblemNote problem={problem} />;
  const { options, image } = value;
  const side = (axis: 0 | 1, name: string) => (
    <input
      type="number"
      min={1}
      aria-label={`${name} for ${labelOf(feed.name)}`}
      value={options.size[axis]}
      onChange={({ currentTarget }) =>
        choose(feed, { size: options.size.with(axis, currentTarget.valueAsNumber) as PictureOptions["size"] })
      }
    />
  );
  return (
    <div class="picture-feed">
      <Pixels image={image} label={`The picture for ${labelOf(feed.name)}`} />
      <div class="fields">
        <span>Size</span>
        <span class="sides">
          {side(0, "Height")}×{side(1, "Width")}
        </span>
        {(Object.keys(LABELS) as (keyof typeof LABELS)[]).flatMap((name) => [
          <span key={name}>{LABELS[name]}</span>,
          <select
            key={`${name} choice`}
            class="small"
            aria-label={`${LABELS[name]} for ${labelOf(feed.name)}`}
            value={options[name]}
            onChange={({ currentTarget }) => choose(feed, { [name]: currentTarget.value })}
          >
            {PICTURE_CHOICES[name].map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>,
        ])}
      </div>
    </div>
  );
}
