// Opens the built page in a real Chromium, and drives it as a user would.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before } from "node:test";
import { deflateSync } from "fflate";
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

async function load({ url = PAGE_FILE.href, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.context().setDefaultTimeout(PATIENCE_MS);
  const uncaught = [];
  const fetched = new Set();
  page.on("request", (request) => /^(blob|data):/.test(request.url()) || fetched.add(request.url().split("#")[0]));
  page.on("pageerror", (error) => uncaught.push(error.message));
  // The browser also reports an attempt that the sandbox's policy ended before it left.
  page.on("requestfailed", (request) => request.failure().errorText === "csp" && fetched.delete(request.url()));
  await page.goto(url);
  function assertBehaved() {
    assert.deepEqual(uncaught, []);
    assert.deepEqual([...fetched], [url]);
  }
  return { app: new App(page), assertBehaved };
}

/** Opens the page for one test, which fails if the page throws or asks for anything but itself. */
export async function openPage(t, options) {
  const { app, assertBehaved } = await load(options);
  t.after(async () => {
    await app.page.close();
    assertBehaved();
  });
  await app.node("x").waitFor();
  return app;
}

export const linkTo = (bytes) => `#sketch=1.${Buffer.from(deflateSync(Buffer.from(bytes))).toString("base64url")}`;

const EMPTY_SKETCH = linkTo(JSON.stringify({ format: "gradscope-sketch", version: 1, script: "" }));

let spare;

/**
 * Like openPage, but opens the first example afresh in the page that the last test left, since loading the page costs
 * more than most tests. Not for a test that depends on storage, or that changes more than the sketch.
 */
export async function reusePage(t) {
  const loaded = spare ?? (await load());
  const { app, assertBehaved } = loaded;
  t.after(async () => {
    assertBehaved();
    if (t.passed) spare = loaded;
    else await app.page.close();
  });
  if (spare) {
    spare = undefined;
    // Empty first, so that no node of the last test is taken for one of this test's.
    await app.follow(EMPTY_SKETCH);
    await app.page.locator(".empty-drawing").waitFor();
    await app.page.locator("[data-node], [data-group]").first().waitFor({ state: "detached" });
    await app.follow("#example=squares");
  }
  await app.node("x").waitFor();
  return app;
}

class App {
  constructor(page) {
    this.page = page;
  }

  pane(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name, within = this.page) {
    return within.getByRole("button", { name, exact: true });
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

  follow(fragment) {
    return this.page.goto(PAGE_FILE.href + fragment);
  }

  noticed(text) {
    return this.page.getByRole("complementary", { name: "Notice" }).getByText(text).waitFor();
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
  async download(button, within) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.button(button, within).click()]);
    return readFile(await download.path());
  }
}
