/** A problem is an error as plain data, which can be posted between threads and shown on the page. */
export interface Problem {
  message: string;
  /** The code comes from a GradscopeError. */
  code?: string;
  /** This names the node at fault. */
  node?: string;
  /** This is the script line at fault, counted from 1. */
  line?: number;
}

/** Converts any thrown value to a problem, since a script may throw anything. */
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
