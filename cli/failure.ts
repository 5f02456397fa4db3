import { GradscopeError } from "gradscope";

export const EXIT = { fault: 1, usage: 2, input: 3, computation: 4, output: 5, findings: 6 } as const;
type Kind = keyof typeof EXIT;

/** An error that the user can correct. It is printed without a stack trace. */
export class Failure extends Error {
  readonly exitCode: number;
  /** These lines are printed indented under the message. They hold code, or a list to choose from. */
  readonly details: readonly string[];

  constructor(kind: Kind, message: string, details: readonly string[] = []) {
    super(message);
    this.details = details;
    this.exitCode = EXIT[kind];
  }
}

/** Runs `action`, and turns a GradscopeError into a Failure of the given kind. `explain` may extend the message. */
export function failAs<T>(kind: Kind, action: () => T, explain = (error: GradscopeError) => error.message): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof GradscopeError ? new Failure(kind, explain(error)) : error;
  }
}

/** Runs an action that reads `source`, and names `source` in any error. */
export function reading<T>(source: string, action: () => T): T {
  return failAs("input", action, ({ message }) => `${source}: ${message}`);
}
