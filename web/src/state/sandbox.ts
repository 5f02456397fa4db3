// Sends the page's requests to its one sandbox. Stop, or an edit during a slow request, ends the sandbox and all that
// it holds. This file therefore tracks which files and which build the sandbox has, and sends them again to a new
// sandbox before the next request that needs them.

import { batch, signal } from "@preact/signals";
import { type Ask, Remote, Stopped, UNRESPONSIVE_MS } from "../rpc/channel";
import { launchSandbox } from "../sandbox/frame";
import type { Files, SandboxApi, Source } from "../sandbox/protocol";
import type { RunningApi } from "../sandbox/running";
import { Build, current, type SketchState } from "./current";
import { notice, notify } from "./notice";

const GRACE_PERIOD_MS = 1500;

const UNRESPONSIVE = "The sandbox is still busy, or has died. Stop starts a new one; your sketch is not affected.";

/** This is the text of the notice that says why the sandbox has not answered yet. */
let delay: string | undefined;

function explainDelay(message: string): void {
  delay = message;
  notify(message);
}

const sandbox = new Remote<SandboxApi>(launchSandbox, explainDelay);

/** `built` is the build that the sandbox holds, and `building` settles when the latest attempt to build ends. */
let built: Build | undefined;
let building: Promise<unknown> = Promise.resolve();

/** The sandbox will hold these files when it reaches the next request. They are unknown while it reads a model. */
let held: { files?: Files | undefined } = {};

export const openRequests = signal(0);

/** Leaves out files that the sandbox has, since they may be large. */
function toRequest({ script, files }: Source): { script: string; files?: Files } {
  const isHeld =
    held.files?.size === files.size && [...files].every(([path, bytes]) => held.files?.get(path) === bytes);
  if (isHeld) return { script };
  held = { files };
  return { script, files };
}

const send: Ask<SandboxApi> = async (method, params) => {
  openRequests.value++;
  const watchdog = setTimeout(() => delay ?? explainDelay(UNRESPONSIVE), UNRESPONSIVE_MS);
  try {
    return await sandbox.ask(method, params);
  } finally {
    openRequests.value--;
    clearTimeout(watchdog);
    if (delay && notice.peek()?.message === delay) notify(null);
    delay = undefined;
  }
};

/** After a stop, forgets the sandbox's files, graph and training progress, which a new sandbox does not have. */
function forgetIfStopped(): void {
  if (sandbox.started) return;
  held = {};
  built = undefined;
  const { build } = current.peek();
  const { graph, source, trainingState } = build.peek();
  if (trainingState.peek().metrics.peek().length === 0) return;
  trainingState.peek().playing.value = false;
  build.value = new Build(graph, source);
  notify("Stopping the sandbox discarded what was learnt, so training starts afresh.");
}

/**
 * Sends a request about the current graph. It rebuilds the graph after a Stop, and throws if an edit has replaced it.
 */
export const ask: Ask<RunningApi> = async (method, params) => {
  const wanted = current.peek().build.peek();
  await building;
  if (wanted !== current.peek().build.peek()) throw new Stopped("The script has changed.");
  if (!wanted.source) throw new Error("There is no graph yet. Fix the script first.");
  if (built !== wanted) {
    built = wanted;
    // A failure shows in the answer to the request that follows.
    send("build", toRequest(wanted.source)).catch(() => {});
  }
  return (send as Ask<RunningApi>)(method, params);
};

/**
 * Builds a source, makes the result the sketch's graph, and calls `alongside` in the same update. It waits only briefly
 * for earlier work, which may be the endless loop that this source corrects.
 */
export function build(state: SketchState, source: Source, alongside?: () => void): Promise<void> {
  const done = (async () => {
    await sandbox.finishOrStop(GRACE_PERIOD_MS);
    forgetIfStopped();
    const next = new Build(await send("build", toRequest(source)), source);
    built = next;
    batch(() => {
      alongside?.();
      state.build.value = next;
      state.scriptProblem.value = null;
    });
  })();
  building = done.catch(() => {});
  return done;
}

export const findModels = (paths: string[]): Promise<string[]> => send("findModels", paths);

/**
 * Opens a model in the sandbox, where it stays open for `load`. Returns the files that it needs, the main one first.
 */
export async function readModel(blobs: ReadonlyMap<string, Blob>, file: string | undefined): Promise<Files> {
  const before = held.files;
  const after: typeof held = {};
  held = after;
  try {
    after.files = await send("readModel", { blobs, file });
    return after.files;
  } finally {
    after.files ??= before;
  }
}

export function stop(): void {
  sandbox.stop();
  forgetIfStopped();
}
