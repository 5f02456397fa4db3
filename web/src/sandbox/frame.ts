// Starts the sandbox, which runs scripts that may be someone else's. A script runs in a worker, so it cannot freeze the
// page. That worker lives in a hidden frame with an opaque origin and a policy that forbids network access, so it
// cannot reach the page, its storage or any server. The page talks to the worker over one message port, and stops it by
// removing the frame.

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
