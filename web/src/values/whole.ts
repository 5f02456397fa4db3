import type { Tensor } from "gradscope";
import { useEffect, useState } from "preact/hooks";
import { type Problem, toProblem } from "../rpc/problem";
import { fullName } from "../sandbox/names";
import type { Preview } from "../sandbox/running";
import { ask } from "../state/sandbox";
import { outputValue } from "../state/values";
import { sizeOf } from "./grid";

const isWhole = ({ shape, data }: Tensor): boolean => data.length === sizeOf(shape);

/** All of an output's value. A large one is fetched from the sandbox, and is absent until it comes. */
export function useWholeValue(output: string | undefined): { tensor?: Tensor; problem?: Problem } {
  const preview = output === undefined ? null : outputValue(output);
  const [fetched, setFetched] = useState<{ of: Preview; tensor?: Tensor; problem?: Problem }>();
  useEffect(() => {
    if (output === undefined || !preview || isWhole(preview)) return;
    ask("wholeValue", fullName(output)).then(
      (tensor) => setFetched({ of: preview, tensor }),
      (error) => setFetched({ of: preview, problem: toProblem(error) }),
    );
  }, [output, preview]);
  if (preview && isWhole(preview)) return { tensor: preview };
  return fetched?.of === preview ? fetched : {};
}
