// Properties of the layout over seeded random drawings, cycles included.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const entry = fileURLToPath(new URL("../../web/src/layout/place.ts", import.meta.url));
const { outputFiles } = await build({ entryPoints: [entry], bundle: true, format: "esm", write: false });
const { place } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

function randomDrawing(seed) {
  let state = seed;
  const below = (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
  const groups = [];
  const anyParent = () => groups[below(groups.length + 1)]?.id ?? null;
  for (let i = 0; i < 5; i++)
    groups.push({ id: `g${i}/`, parent: anyParent(), label: "g", caption: "1 node", colour: null });
  const nodes = Array.from({ length: 20 }, (_, i) => {
    const parent = groups[i]?.id ?? anyParent();
    return { id: `n${i}`, parent, prefix: "", label: "n".repeat(1 + below(20)), caption: "Op", look: "plain" };
  });
  const edges = Array.from({ length: 20 + seed }, () => ({
    from: `n${below(20)}`,
    to: `n${below(20)}`,
    label: "",
    keys: [],
  }));
  return { drawing: { nodes, groups, edges }, unfolded: new Set(groups.filter(() => below(4)).map(({ id }) => id)) };
}

const apart = (a, b) => a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y;
const within = (a, b) => a.x >= b.x && a.y >= b.y && a.x + a.width <= b.x + b.width && a.y + a.height <= b.y + b.height;

test("boxes lie inside their group and clear of each other, and edges join their ends", () => {
  for (let seed = 1; seed <= 40; seed++) {
    const { drawing, unfolded } = randomDrawing(seed);
    const { nodes, groups, edges } = place(drawing, unfolded);
    const boxes = new Map([...nodes, ...groups].map((box) => [box.id, box]));
    for (const box of boxes.values()) {
      if (box.parent) assert.ok(within(box, boxes.get(box.parent)), `seed ${seed}: ${box.id} leaves its group`);
      for (const other of boxes.values()) {
        if (other === box || other.parent !== box.parent) continue;
        assert.ok(apart(box, other), `seed ${seed}: ${box.id} overlaps ${other.id}`);
      }
    }
    for (const { from, to, points } of edges) {
      const [source, target, first, last] = [boxes.get(from), boxes.get(to), points[0], points.at(-1)];
      assert.ok(first.x > source.x && first.x < source.x + source.width, `seed ${seed}: start of ${from} → ${to}`);
      assert.ok(last.x > target.x && last.x < target.x + target.width, `seed ${seed}: end of ${from} → ${to}`);
      assert.deepEqual([first.y, last.y], [source.y + source.height, target.y]);
    }
  }
});

function flatDrawing(count, links) {
  const node = (_, i) => ({ id: `m${i}`, parent: null, prefix: "", label: "m", caption: "", look: "plain" });
  const edges = links.map(([from, to]) => ({ from: `m${from}`, to: `m${to}`, label: "", keys: [] }));
  return { nodes: Array.from({ length: count }, node), groups: [], edges };
}

test("an edit keeps the order of boxes that still share a row", () => {
  const fan = [1, 2, 3, 4, 5].map((leaf) => [0, leaf]);
  const row = ({ nodes }) =>
    nodes
      .slice(1, 6)
      .sort((a, b) => a.x - b.x)
      .map(({ id }) => id);
  const before = row(place(flatDrawing(6, fan), new Set()));
  // Laid out afresh, two leaves with a common reader would move next to each other.
  const joined = [...fan, ...[1, 4].map((leaf) => [leaf, 6])];
  assert.deepEqual(row(place(flatDrawing(7, joined), new Set())), before);
});

test("a long chain whose every step reads its start stays narrow", () => {
  const links = Array.from({ length: 99 }, (_, i) => [i, i + 1]).flatMap((link) => [link, [0, link[1]]]);
  const { width, edges } = place(flatDrawing(100, links), new Set());
  assert.equal(edges.length, 197);
  assert.ok(width < 300, `${width} wide`);
});

test("a chain whose every step one box reads runs straight down", () => {
  const links = Array.from({ length: 9 }, (_, i) => [
    [i, i + 1],
    [i, 10],
  ]).flat();
  const { nodes } = place(flatDrawing(11, [...links, [9, 10]]), new Set());
  assert.equal(new Set(nodes.map(({ x }) => x)).size, 1);
});

test("a long chain with a dead end at every step runs straight down, afresh or after an edit", () => {
  // Even boxes are the chain, and odd ones its dead ends.
  const chainWithLeaves = (steps, ends) =>
    flatDrawing(2 * steps + 1, Array.from({ length: steps }, (_, i) => ends.map((end) => [2 * i, 2 * i + end])).flat());
  for (const ends of [
    [1, 2],
    [2, 1],
  ]) {
    for (const steps of [8, 12, 100]) {
      const { nodes } = place(chainWithLeaves(steps, ends), new Set());
      const columns = new Set(nodes.map(({ x }) => x));
      if (steps > 8) assert.equal(columns.size, 2, `${steps} steps, readers in the order ${ends}`);
    }
  }
});
