import type { Tensor } from "gradscope";
import type { Problem } from "../rpc/problem";
import { fullName } from "../sandbox/names";
import { ask } from "../state/sandbox";
import { outputValue } from "../state/values";
import { useAsync } from "../ui/use-async";
import { sizeOf } from "./grid";

/** Returns an output's whole value. A large value is fetched from the sandbox, and is undefined until it arrives. */
export function useWholeValue(output: string | undefined): {
  tensor?: Tensor | undefined;
  problem?: Problem | undefined;
} {
  const preview = output === undefined ? null : outputValue(output);
  const isLarge = preview !== null && preview.data.length < sizeOf(preview.shape);
  const { value, problem } = useAsync(
    () => (output && isLarge ? ask("wholeValue", fullName(output)) : undefined),
    [output, preview],
  );
  return preview && !isLarge ? { tensor: preview } : { tensor: value, problem };
}
