/** An error as plain data, fit to cross a thread and to be shown in place. */
export interface Problem {
  message: string;
  /** A GradscopeError's code. */
  code?: string;
  /** The name of the node at fault. */
  node?: string;
  /** The line of the script at fault, counted from 1. */
  line?: number;
}

/** Takes whatever was thrown: a script may throw anything. */
export function toProblem(thrown: unknown): Problem {
  const { message, code, node, line } = Object(thrown) as Record<string, unknown>;
  return {
    message: String(message ?? thrown),
    ...(typeof code === "string" && { code }),
    ...(typeof node === "string" && { node }),
    ...(typeof line === "number" && { line }),
  };
}

export class ProblemError extends Error {
  constructor(problem: Problem) {
    super(problem.message);
    Object.assign(this, problem);
  }
}
