/// <reference lib="esnext.disposable" preserve="true" />
import { OwnedHandle } from "./core.ts";
import type { Handle } from "./native.ts";

/** A snapshot saves a session's variables and random streams. A variable is copied only when it is next written. */
export class Snapshot {
  readonly #owned: OwnedHandle;

  /** @internal */
  constructor(handle: Handle) {
    this.#owned = new OwnedHandle("snapshot", handle);
  }

  /** Frees the values that only this snapshot still holds. Calling it again does nothing. */
  dispose(): void {
    this.#owned.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  get handle(): Handle {
    return this.#owned.handle;
  }
}
