import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { findProgram } from "../../scripts/lib/shell.mjs";
import { checkPlatform } from "../../scripts/lib/toolchain.mjs";

test("an installer is found under its Windows names too, the preferred one first", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "gradscope-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const find = () => findProgram(["micromamba", "conda"], folder);
  assert.equal(find(), undefined);
  for (const file of ["conda.bat", "micromamba.exe"]) {
    writeFileSync(join(folder, file), "");
    assert.equal(find(), join(folder, file));
  }
});

test("a platform without a toolchain is refused, with the way round", () => {
  assert.throws(() => checkPlatform("linux-arm64"), /no build of Emscripten for linux-arm64.*Your own toolchain/);
  assert.throws(() => checkPlatform("win32-arm64"), /WSL/);
  assert.doesNotThrow(() => checkPlatform("linux-x64"));
});
