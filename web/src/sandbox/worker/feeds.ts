import { type DType, readTensor, type TensorLike } from "gradscope";
import { ProblemError, toProblem } from "../../rpc/problem";
import { nodeOf, shortName } from "../names";
import type { Fed } from "../running";
import type { Sketch } from "./sketch";

/** The script's feeds, with those that were typed or came in files in their place. */
export function readFeeds(sketch: Sketch, { feeds }: Fed): Map<string, TensorLike> {
  const given = feeds.map(([name, contents]): [string, TensorLike] => {
    const { dtype, shape } = sketch.output(name);
    try {
      // The module refuses a dtype that it lacks.
      return [name, readTensor(contents, { shape, ...(dtype && { dtype: dtype as DType }) })];
    } catch (error) {
      const message = `Cannot read the feed for ${shortName(name)}: ${toProblem(error).message}`;
      throw new ProblemError({ message, node: nodeOf(name) });
    }
  });
  return new Map([...sketch.feeds, ...given]);
}
