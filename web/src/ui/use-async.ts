import { useEffect, useState } from "preact/hooks";
import { type Problem, toProblem } from "../rpc/problem";

/**
 * Calls `ask` whenever one of `deps` changes. While it waits, the result is empty or, with `keepsLast`, the previous
 * one.
 */
export function useAsync<T>(
  ask: () => Promise<T> | undefined,
  deps: unknown[],
  { keepsLast = false } = {},
): { value?: T; problem?: Problem } {
  const [result, setResult] = useState<{ deps: unknown[]; value?: T; problem?: Problem }>();
  useEffect(() => {
    let isWanted = true;
    ask()?.then(
      (value) => isWanted && setResult({ deps, value }),
      (error) => isWanted && setResult({ deps, problem: toProblem(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, deps);
  return result && (keepsLast || result.deps.every((cause, index) => cause === deps[index])) ? result : {};
}
