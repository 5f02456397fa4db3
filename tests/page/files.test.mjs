import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage } from "./harness.mjs";

const TEXT_GRAPH = `
node { name: "side" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "area" op: "Square" input: "side" attr { key: "T" value { type: DT_FLOAT } } }`;

/** A length-delimited protobuf field. */
const field = (number, bytes) => [(number << 3) | 2, bytes.length, ...Buffer.from(bytes)];

test("a .pbtxt opens, takes gradients and runs", async (t) => {
  const app = await openPage(t);
  await app.openFile("area.pbtxt", TEXT_GRAPH);
  await app.node("area").waitFor();
  await app.button("Add gradients").click();
  await app.group("gradients").waitFor();
  await app.page.getByLabel("Feed side").fill("[1, 2.5]");
  await app.run();
  assert.deepEqual(await app.result("∂area/∂side"), [2, 5]);
});

test("a .pb with an unknown op is drawn, and its names stay text", async (t) => {
  const app = await openPage(t);
  await app.openFile("odd.pb", field(1, [...field(1, "<img src=x>"), ...field(2, "Mystery")]));
  await app.node("<img src=x>").waitFor();
  assert.deepEqual(await app.drawnNames(), ["<img src=x>"]);
  await app.node("<img src=x>").and(app.page.locator(".unsupported")).click();
  assert.match(await app.problemIn("Inspector"), /Unsupported: .*Mystery/);
});

test("a file's own gradient nodes are coloured and linked, and a folded scope shows the shape that leaves it", async (t) => {
  const app = await openPage(t);
  const float = 'attr { key: "T" value { type: DT_FLOAT } }';
  await app.openFile(
    "trained.pbtxt",
    `node { name: "in/a" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: 7 } } } } }
     node { name: "Exp" op: "Exp" input: "in/a" ${float} }
     node { name: "gradients/Exp_grad/mul" op: "Mul" input: "Exp" input: "Exp" ${float} }`,
  );
  await app.node("Exp").click();
  await app.node("gradients/Exp_grad/mul").and(app.page.locator(".coloured.kin")).waitFor();
  await app.group("in").click();
  await app.node("in/a").waitFor({ state: "detached" });
  assert.deepEqual(await app.page.locator(".edge-label").allTextContents(), ["[7]", "[7]"]);
});

test("Run calls a signature even if it writes a variable", async (t) => {
  const app = await openPage(t);
  const type = (key) => `attr { key: "${key}" value { type: DT_FLOAT } }`;
  await app.openFile(
    "saved_model.pbtxt",
    `meta_graphs {
      graph_def {
        node { name: "given" op: "Placeholder" ${type("dtype")} }
        node { name: "kept" op: "VariableV2" ${type("dtype")} attr { key: "shape" value { shape {} } } }
        node { name: "keep" op: "Assign" input: "kept" input: "given" ${type("T")} }
      }
      signature_def { key: "remember" value {
        inputs { key: "x" value { name: "given:0" } } outputs { key: "echo" value { name: "keep:0" } }
      } }
    }`,
  );
  await app.page.getByLabel("Feed given").fill("7");
  await app.run();
  assert.deepEqual(await app.result("echo"), [7]);
});

test("a file that is no graph is refused by name, and the sketch stays", async (t) => {
  const app = await openPage(t);
  const before = await app.script();
  await app.openFile("notes.pbtxt", "Dear diary,");
  assert.match(await app.page.getByRole("alert").textContent(), /Cannot open notes\.pbtxt/);
  assert.equal(await app.script(), before);
  await app.run();
  assert.deepEqual(await app.result("/∂x"), [108]);
});
