/** Builds the page that `serve` sends, which is one HTML file with the model embedded in it. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Failure } from "./failure.ts";
import { readInput } from "./files.ts";

/** The path is relative to the bundle, dist/cli.js. */
const PAGE = fileURLToPath(new URL("../web/dist/index.html", import.meta.url));
/** The base64 of a much larger file would exceed the longest string that a browser can hold. */
const MAX_MEBIBYTES = 256;

const escapeAttribute = (text: string): string => text.replace(/[&"<>]/g, (each) => `&#${each.charCodeAt(0)};`);

function embed(folder: string, path: string): Buffer {
  const bytes = readInput(path);
  if (bytes.length > MAX_MEBIBYTES * 2 ** 20) {
    const remedy = "serve without a file, and drop the model on the page";
    throw new Failure("input", `${path} is over ${MAX_MEBIBYTES} MiB, too large to embed; ${remedy}`);
  }
  const attributes = `type="application/octet-stream" data-gradscope-file="${escapeAttribute(relative(folder, path))}"`;
  return Buffer.from(`<script ${attributes}>${bytes.toString("base64")}</script>`);
}

/** Returns the page with a model's files embedded. The model's main file must come first in `paths`. */
export function buildPage(paths: readonly string[]): Buffer {
  if (!existsSync(PAGE)) throw new Failure("output", `the page is not built: there is no ${PAGE}; run "npm run build"`);
  const page = readFileSync(PAGE);
  if (paths.length === 0) return page;
  // The page's scripts may contain "</body>" too, so only the last match is the real tag.
  const end = page.lastIndexOf("</body>");
  const files = paths.map((path) => embed(dirname(paths[0]), path));
  return Buffer.concat([page.subarray(0, end), ...files, page.subarray(end)]);
}
