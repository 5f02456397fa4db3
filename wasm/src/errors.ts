import type { ErrorCode } from "../generated/constants.ts";

export type { ErrorCode };

/** The module reports every failure with this error. The graph and the session remain usable afterwards. */
export class GradscopeError extends Error {
  override readonly name = "GradscopeError";
  readonly code: ErrorCode;
  /** Names the node at fault, if there is one. */
  readonly node: string | undefined;

  constructor(code: ErrorCode, message: string, options: { node?: string | undefined; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.node = options.node;
  }
}

/** Throws an INVALID_ARGUMENT error. */
export function refuse(message: string): never {
  throw new GradscopeError("INVALID_ARGUMENT", message);
}
