// A script may be someone else's. It runs in a worker, so that it cannot freeze the page, inside a frame with no
// origin and no network, so that it can reach neither the page, nor its storage, nor any server.

import type { Launch } from "../rpc/channel";
import workerSource from "./worker/main.ts?bundle";

const policy = Object.assign(document.createElement("meta"), {
  httpEquiv: "Content-Security-Policy",
  content: "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; worker-src blob:",
});

const FRAME_DOCUMENT = `<!doctype html>
${policy.outerHTML}
<script>
  onmessage = ({ source, data, ports }) => {
    if (source !== parent) return;
    self.worker = new Worker(URL.createObjectURL(new Blob([data], { type: "text/javascript" })));
    worker.postMessage(null, ports);
  };
</script>`;

export const launchSandbox: Launch = (port) => {
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.hidden = true;
  frame.srcdoc = FRAME_DOCUMENT;
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(workerSource, "*", [port]), { once: true });
  document.body.append(frame);
  return () => frame.remove();
};
