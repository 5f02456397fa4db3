// The page's one sandbox.

import { signal } from "@preact/signals";
import { type Ask, Remote, SILENCE_MS } from "../rpc/channel";
import { launchSandbox } from "../sandbox/frame";
import type { GraphInfo, SandboxApi, Source } from "../sandbox/protocol";
import { notice, notify } from "./notice";

const PATIENCE_MS = 1500;

const SILENT = "The sandbox is still busy, or has died. Stop starts a new one; your sketch is not affected.";

const sandbox = new Remote<SandboxApi>(launchSandbox);
let lastGoodSource: Source | undefined;

export const openRequests = signal(0);

/** Asks about the last good graph, which is first built again if Stop took it. */
export const ask: Ask<SandboxApi> = async (method, params) => {
  openRequests.value++;
  const watchdog = setTimeout(notify, SILENCE_MS, SILENT);
  try {
    if (!sandbox.started && lastGoodSource) {
      // Its failure shows in the answer to the request that follows.
      sandbox.ask("build", lastGoodSource).catch(() => {});
    }
    return await sandbox.ask(method, params);
  } finally {
    openRequests.value--;
    clearTimeout(watchdog);
    if (notice.peek()?.message === SILENT) notify(null);
  }
};

/** Does not wait long for earlier work, which may be the endless loop that this source corrects. */
export async function build(source: Source): Promise<GraphInfo> {
  await sandbox.makeWay(PATIENCE_MS);
  const info = await ask("build", source);
  lastGoodSource = source;
  return info;
}

export const stop = (): void => sandbox.stop();
