import type { ErrorCode } from "../generated/constants.ts";

export type { ErrorCode };

/** The one exception of the module. The graph and session that threw it remain usable. */
export class GradscopeError extends Error {
  override readonly name = "GradscopeError";
  readonly code: ErrorCode;
  /** The name of the node at fault, if one is. */
  readonly node: string | undefined;

  constructor(code: ErrorCode, message: string, options: { node?: string | undefined; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.node = options.node;
  }
}

export function refuse(message: string): never {
  throw new GradscopeError("INVALID_ARGUMENT", message);
}
