// Opens the built page in a real Chromium, and drives it as a user would.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before } from "node:test";
import { chromium } from "playwright-core";
import { requireBrowser } from "../../scripts/lib/browser.mjs";

export const PAGE_FILE = new URL("../../web/dist/index.html", import.meta.url);

/** Only a failing test waits this long. */
const PATIENCE_MS = 90_000;

let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: await requireBrowser() });
});
after(() => browser?.close());

/** Opens the page for one test, which fails if the page throws or asks for anything but itself. */
export async function openPage(t, { url = PAGE_FILE.href, firstNode = "x", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.context().setDefaultTimeout(PATIENCE_MS);
  const uncaught = [];
  const fetched = new Set();
  page.on("request", (request) => /^(blob|data):/.test(request.url()) || fetched.add(request.url().split("#")[0]));
  page.on("pageerror", (error) => uncaught.push(error.message));
  // The browser also reports an attempt that the sandbox's policy ended before it left.
  page.on("requestfailed", (request) => request.failure().errorText === "csp" && fetched.delete(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(uncaught, []);
    assert.deepEqual([...fetched], [url]);
  });
  await page.goto(url);
  const app = new App(page);
  await app.node(firstNode).waitFor();
  return app;
}

class App {
  constructor(page) {
    this.page = page;
  }

  pane(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  node(name) {
    return this.page.locator(`[data-node=${JSON.stringify(name)}]`);
  }

  group(scope) {
    return this.page.locator(`[data-group=${JSON.stringify(`${scope}/`)}]`);
  }

  /** The names as they are written on the drawing's nodes. */
  drawnNames() {
    return this.page.locator("[data-node] .label").allTextContents();
  }

  async script() {
    return (await this.page.locator(".cm-line").allTextContents()).join("\n");
  }

  async setScript(text) {
    await this.page.getByRole("textbox", { name: "Script" }).focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  openExample(id) {
    return this.page.getByLabel("Examples").selectOption(id);
  }

  run() {
    return this.button("Run").click();
  }

  /** The numbers of the row of results that begins with `label`. */
  async result(label) {
    const row = this.page.getByRole("list", { name: "Results" }).getByRole("listitem").filter({ hasText: label });
    await row.first().waitFor();
    return (await row.first().locator("output, td").allTextContents()).map(Number);
  }

  problemIn(pane) {
    return this.pane(pane).getByRole("alert").first().textContent();
  }

  /** Presses a button, and answers its file dialog. */
  async pick(button, files) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.button(button).click();
    await (await chooser).setFiles(files);
  }

  openFile(name, contents, button = "Open") {
    return this.pick(button, { name, mimeType: "application/octet-stream", buffer: Buffer.from(contents) });
  }

  /** Drops files or folders from the disk on the middle of the page. */
  async drop(...files) {
    const browser = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await browser.send("Input.dispatchDragEvent", {
        type,
        x: 700,
        y: 400,
        data: { items: [], files, dragOperationsMask: 1 },
      });
    }
  }

  /** The bytes that a button downloads. */
  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(button).click()]);
    return readFile(await download.path());
  }
}
