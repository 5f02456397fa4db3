import type { Launch } from "../rpc/channel";
import workerSource from "./worker.ts?bundle";

const workerUrl = URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" }));

export const launchLayout: Launch = (port) => {
  const worker = new Worker(workerUrl);
  worker.postMessage(null, [port]);
  return () => worker.terminate();
};
