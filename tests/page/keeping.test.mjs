import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateSync } from "fflate";
import { openPage, PAGE_FILE } from "./harness.mjs";

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const titled = (title) => `// ${title}\ns.withOpName("${title}").noOp();`;
const noticed = (app, text) => app.page.getByRole("complementary", { name: "Notice" }).getByText(text).waitFor();
const follow = (app, fragment) => app.page.goto(PAGE_FILE.href + fragment);

async function reopen(app, title) {
  await app.button("Sketches").click();
  await app.page.getByRole("dialog").getByRole("button", { name: title }).click();
  await app.node(title).waitFor();
}

/** Each fixture holds a script, a file that it loads, and a typed feed of 21. */
async function assertIsFixture(app) {
  await app.node("area").waitFor();
  assert.match(await app.script(), /^\/\/ Area ∂\n/);
  await app.run();
  assert.deepEqual(await app.result("∂area/∂side"), [42]);
}

test("version 1 of each format opens, as does what Save and Share write, and none replaces own work", async (t) => {
  const app = await openPage(t);
  const { page } = app;
  await page.evaluate((items) => Object.assign(localStorage, items) && null, JSON.parse(fixture("autosave-v1.json")));
  await page.reload();
  await assertIsFixture(app);

  await app.setScript(titled("mine"));
  await follow(app, fixture("link-v1.txt").trim());
  await assertIsFixture(app);
  await reopen(app, "mine");

  await app.openFile("a.gradscope.json", `\uFEFF${fixture("file-v1.gradscope.json").replaceAll("\n", "\r\n")}`);
  await assertIsFixture(app);
  const [download] = await Promise.all([page.waitForEvent("download"), app.button("Save").click()]);
  const saved = readFileSync(await download.path(), "utf8");
  assert.deepEqual(JSON.parse(saved), JSON.parse(fixture("file-v1.gradscope.json")));

  await app.button("Share").click();
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  await page.goto("about:blank");
  await page.goto(link);
  await assertIsFixture(app);
  await page.getByLabel("Examples").selectOption("matmul");
  await reopen(app, "mine");
});

test("a bad link, file or autosave is explained, and nothing is lost", async (t) => {
  const app = await openPage(t);
  await app.setScript(titled("mine"));
  for (const [fragment, message] of [
    [fixture("link-v1.txt").slice(0, 90), /damaged/],
    ["#sketch=2.AAAA", /newer version/],
    [`#sketch=1.${Buffer.from(deflateSync(new Uint8Array(5e6))).toString("base64url")}`, /too large/],
  ]) {
    await follow(app, fragment);
    await noticed(app, message);
  }
  await app.openFile("next.json", '{ "format": "gradscope-sketch", "version": 2 }');
  await noticed(app, /next\.json.*newer version/);
  assert.equal(await app.script(), titled("mine"));

  await app.page.evaluate(() => localStorage.setItem(Object.keys(localStorage)[0], '{"format":'));
  await app.page.goto(PAGE_FILE.href);
  await noticed(app, /Cannot restore/);
  await app.setScript(titled("later"));
  assert.ok((await app.page.evaluate(() => Object.values(localStorage))).includes('{"format":'));
});

test("two tabs that edit one sketch both keep their work", async (t) => {
  const first = await openPage(t);
  await first.setScript(titled("shared"));
  const [tab] = await Promise.all([first.page.waitForEvent("popup"), first.page.evaluate("void open(location.href)")]);
  const second = new first.constructor(tab);
  await second.node("shared").waitFor();
  await first.setScript(titled("left"));
  await first.node("left").waitFor();
  await second.setScript(titled("right"));
  await noticed(second, /Another tab/);
  await first.page.reload();
  await first.node("left").waitFor();
  await reopen(first, "right");
  assert.equal(await first.script(), titled("right"));
});

test("with storage full or disabled, the page says so and keeps the work for as long as it is open", async (t) => {
  const app = await openPage(t);
  await app.page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.filler = (localStorage.filler ?? "") + "x".repeat(size);
      } catch {}
    }
  });
  await app.setScript(titled("full"));
  await noticed(app, /Autosave is off/);
  await app.page.getByLabel("Examples").selectOption("matmul");
  await reopen(app, "full");

  await app.page.addInitScript(() =>
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("Access is denied.", "SecurityError");
      },
    }),
  );
  app.page.on("dialog", (dialog) => dialog.accept());
  await app.page.reload();
  await app.setScript(titled("disabled"));
  await noticed(app, /Autosave is off/);
  assert.equal(await app.script(), titled("disabled"));
});
