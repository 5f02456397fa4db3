/// <reference lib="esnext.disposable" preserve="true" />
import { OwnedHandle } from "./core.ts";
import type { Handle } from "./native.ts";

/** A session's variables and random streams at one moment. It shares the variables' elements until they are written. */
export class Snapshot {
  readonly #owned: OwnedHandle;

  /** @internal */
  constructor(handle: Handle) {
    this.#owned = new OwnedHandle("snapshot", handle);
  }

  /** Frees the values that only it still holds. Harmless to repeat. */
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
