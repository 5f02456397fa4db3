import { findModels, init, type Snapshot } from "gradscope";
import wasm from "gradscope/core.wasm";
import { serve } from "../../rpc/channel";
import type { GraphInfo, SandboxApi } from "../protocol";
import { describeGraph } from "./describe";
import { ModelCache } from "./model-cache";
import { runningHandlers } from "./running";
import { Sketch } from "./sketch";

const modelCache = new ModelCache();
let current: Sketch | undefined;

function sketch(): Sketch {
  if (!current) throw new Error("There is no graph yet. Fix the script first.");
  return current;
}

/**
 * Rebuilds the last good sketch. A failed script that loaded the same model has removed that sketch's nodes from it.
 */
async function rebuilt(last: Sketch, variables: Snapshot | undefined): Promise<Sketch | undefined> {
  try {
    await last.build();
    if (variables) last.session.rollBack(variables);
    return last;
  } catch {
    last.dispose();
    return undefined;
  }
}

async function build(script: string): Promise<GraphInfo> {
  const next = new Sketch({ script, files: modelCache.files }, modelCache);
  const variables = current?.snapshot();
  try {
    await next.build();
    const info = describeGraph(next);
    current?.dispose();
    current = next;
    return info;
  } catch (error) {
    next.dispose();
    if (current?.isDisplaced) current = await rebuilt(current, variables);
    throw error;
  } finally {
    variables?.dispose();
    modelCache.closeUnused(current?.opened);
  }
}

serve<SandboxApi>(
  {
    build({ script, files }) {
      if (files) modelCache.files = files;
      return build(script);
    },
    findModels,
    readModel: ({ blobs, file }) => modelCache.read(blobs, file),
    ...runningHandlers(sketch),
  },
  init({ wasm }),
);
