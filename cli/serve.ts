import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Command } from "commander";
import { Failure } from "./failure.ts";
import { openPath } from "./open-model.ts";
import { FILE_HELP, JSON_HELP, wholeNumber } from "./options.ts";
import { buildPage } from "./page.ts";
import { printJson, printLines } from "./terminal.ts";

const LOOPBACK = "127.0.0.1";
/**
 * Only these Host headers are served, because a website could otherwise read the model by DNS rebinding. Any port is
 * accepted, so that tunnels work.
 */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;
/** The default port is fixed, because a browser stores the page's saved work by origin. */
const DEFAULT_PORT = 6180;

export function addServe(program: Command): void {
  program
    .command("serve")
    .description("serve the page to this computer, with a model open in it")
    .argument("[file]", FILE_HELP)
    .option("--port <number>", "the port; 0 takes any free one", wholeNumber(0, 65535), DEFAULT_PORT)
    .option("--json", JSON_HELP)
    .addHelpText("after", "\nExample:\n  gradscope serve model --port 8080")
    .action(serve);
}

/** Opens the model to learn which files it needs. This also reports a bad model here rather than in the browser. */
async function filesOfModel(file: string): Promise<readonly string[]> {
  const model = await openPath(file, {});
  model.dispose();
  return model.files;
}

async function serve(file: string | undefined, { port, json }: { port: number; json?: true }): Promise<void> {
  const page = buildPage(file === undefined ? [] : await filesOfModel(file));
  const server = createServer((request, response) => respond(page, request, response));
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EADDRINUSE" ? `port ${port} is taken` : `cannot listen on port ${port} (${message})`;
    throw new Failure("output", `${cause}; choose another with --port, or any free one with --port 0`);
  }
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
  if (json) printJson({ url });
  else printLines([`Serving ${file ?? "the page"} at ${url} (Ctrl+C stops it)`]);
}

function respond(page: Buffer, { headers, method, url = "" }: IncomingMessage, response: ServerResponse): void {
  const send = (status: number, type: string, body: string | Buffer) => {
    response.writeHead(status, {
      Allow: "GET, HEAD",
      "Cache-Control": "no-store",
      "Content-Length": Buffer.byteLength(body),
      "Content-Type": `${type}; charset=utf-8`,
      "X-Content-Type-Options": "nosniff",
    });
    response.end(body);
  };
  if (!OWN_HOST.test(headers.host ?? "")) send(403, "text/plain", `Open this page as ${LOOPBACK} or localhost.\n`);
  else if (method !== "GET" && method !== "HEAD") send(405, "text/plain", "The page can only be read.\n");
  else if (url.split("?")[0] !== "/") send(404, "text/plain", "The page is at /.\n");
  else send(200, "text/html", page);
}
