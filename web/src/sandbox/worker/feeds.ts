import { type DType, type Output, readTensor, type TensorLike } from "gradscope";
import { ProblemError, toProblem } from "../../rpc/problem";
import { nodeOf, shortName } from "../names";
import type { FeedRequest } from "../running";
import type { Sketch } from "./sketch";

/** Returns a feed's name for messages and .npz files: its signature key, its author's name, or else its own name. */
function labelOf({ graph }: Sketch, name: string): string {
  const inputs = Object.values(graph.signatures).flatMap(({ inputs }) => Object.entries(inputs));
  return inputs.find(([, output]) => output.name === name)?.[0] ?? graph.output(name).authorName ?? shortName(name);
}

/** A variable's handle is fed the variable's value. */
function typeOf({ model }: Sketch, output: Output): Pick<Output, "dtype" | "shape"> {
  const variables = output.dtype === "resource" ? model?.summary.variables : undefined;
  return variables?.find((each) => each.output === output) ?? output;
}

/**
 * Returns the script's feeds, overridden by typed feeds and feed files. Warnings about skipped data go into `notes`.
 */
function givenFeeds(sketch: Sketch, { feeds }: FeedRequest, notes: string[] = []): Map<string, TensorLike> {
  const given = feeds.map(([name, contents]): [string, TensorLike] => {
    if (typeof contents !== "string" && !(contents instanceof Uint8Array)) return [name, contents];
    const { dtype, shape } = typeOf(sketch, sketch.graph.output(name));
    const label = labelOf(sketch, name);
    const onWarning = (message: string) => notes.push(`The feed for ${label}: ${message}.`);
    const options = { shape, name: label, onWarning };
    try {
      // The cast is safe because `readTensor` rejects a dtype that it does not support.
      return [name, readTensor(contents, { ...options, ...(dtype && { dtype: dtype as DType }) })];
    } catch (error) {
      const message = `Cannot read the feed for ${label}: ${toProblem(error).message}`;
      throw new ProblemError({ message, node: nodeOf(name) });
    }
  });
  return new Map([...sketch.feeds, ...given]);
}

/** Makes random values for the inputs that `outputs` need and that `given` lacks. */
export function randomFeeds(
  sketch: Sketch,
  given: Map<string, TensorLike>,
  outputs: string[],
): Map<string, TensorLike> {
  const made = sketch.session.randomFeeds(outputs, { ...sketch.randomFeeds, given });
  return new Map(Array.from(made, ([{ name }, value]) => [name, value]));
}

/**
 * Returns all the feeds. If the script calls `feedRandom`, random values fill the gaps and `random` lists their names.
 */
export function readFeeds(sketch: Sketch, request: FeedRequest): { feeds: Map<string, TensorLike>; random: string[] } {
  const given = givenFeeds(sketch, request);
  if (!sketch.randomFeeds) return { feeds: given, random: [] };
  const { loss, training, model, graph } = sketch;
  // The diagnosed loss is not listed here, so that labels which the user chose to supply never get random values.
  const ends = [training?.loss, loss ? null : graph.defaultOutput, ...Object.values(model?.outputs ?? {})];
  const made = randomFeeds(sketch, given, [...(loss ? [loss.output] : []), ...ends.flatMap((end) => end?.name ?? [])]);
  return { feeds: new Map([...given, ...made]), random: [...made.keys()] };
}

/** Throws if a feed cannot be read or does not fit. Returns a note for each feed in which something was skipped. */
export function checkFeeds(sketch: Sketch, request: FeedRequest): string[] {
  const notes: string[] = [];
  const feeds = givenFeeds(sketch, request, notes);
  const checked = new Set(request.feeds.map(([name]) => name));
  sketch.session.run(
    [],
    [...feeds].filter(([name]) => checked.has(name)),
  );
  return notes;
}
