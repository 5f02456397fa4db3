import type { Problem } from "../rpc/problem";

export function ProblemNote({ problem }: { problem: Problem | null | undefined }) {
  if (!problem) return null;
  return (
    <p class="problem" role="alert">
      {problem.line !== undefined && <strong>Line {problem.line}: </strong>}
      {problem.message}
    </p>
  );
}
