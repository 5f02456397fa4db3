// Groups layers whose names differ only by a number. `block_1_conv` and `block_1_norm` go into `block_1`, and `block_1`
// to `block_16` go into one series.

import { isNode, isSubtree, type Subtree } from "./tree";

const MIN_WITH_PREFIX = 3;
const MIN_REPEATS = 4;
/** A series may repeat a few layers in turn, as in `dense_1`, `dropout_1`, `dense_2`, `dropout_2`. */
const LONGEST_PERIOD = 8;

const layersIn = ({ children }: Subtree) => children.filter(isSubtree).filter(({ role }) => role === "layer");

/** Moves the `members` layers into a new subtree, along with the nodes that are computed between them. */
function gather(parent: Subtree, members: Subtree[], label: string, role: Subtree["role"]): Subtree {
  const [first, last] = [members[0], members.at(-1)].map((member) => parent.children.indexOf(member as Subtree));
  const between = parent.children.slice(first, (last ?? 0) + 1);
  const stays = (item: Subtree["children"][number]) => isNode(item) && item.inputs.length === 0;
  const subtree: Subtree = {
    id: `${role} ${label} from ${members[0]?.id}`,
    label,
    role,
    children: between.filter((item) => !stays(item)),
  };
  parent.children.splice(first ?? 0, between.length, subtree, ...between.filter(stays));
  return subtree;
}

function gatherByPrefix(parent: Subtree): void {
  const prefixOf = (layer: Subtree | undefined) => /^\D+\d+(?=_\w)/.exec(layer?.label ?? "")?.[0];
  const layers = layersIn(parent);
  for (let start = 0, end = 1; start < layers.length; start = end++) {
    const prefix = prefixOf(layers[start]);
    while (prefix && prefixOf(layers[end]) === prefix) end++;
    if (!prefix || end - start < MIN_WITH_PREFIX) continue;
    const members = layers.slice(start, end);
    for (const member of members) member.label = member.label.slice(prefix.length + 1);
    gather(parent, members, prefix, "layer");
  }
}

/** Counts the layers from `start` on whose name stems repeat in a cycle. Returns 0 if there are too few repeats. */
function seriesLength(stems: string[], start: number): number {
  for (let period = 1; period <= LONGEST_PERIOD; period++) {
    let end = start + period;
    while (end < stems.length && stems[end] === stems[end - period]) end++;
    const repeats = Math.floor((Math.min(end, stems.length) - start) / period);
    if (repeats >= MIN_REPEATS) return repeats * period;
  }
  return 0;
}

export function gatherSeries(parent: Subtree): void {
  gatherByPrefix(parent);
  const layers = layersIn(parent);
  for (const layer of layers) gatherSeries(layer);
  const stems = layers.map(({ label }) => label.replace(/[_.@-]?\d+$/, ""));
  for (let start = 0; start < layers.length; ) {
    const members = layers.slice(start, start + seriesLength(stems, start));
    // A layer that holds nothing but a series becomes that series' group itself.
    if (members.length === layers.length && parent.role === "layer") parent.role = "series";
    else if (members.length > 0) gather(parent, members, `${members[0]?.label} … ${members.at(-1)?.label}`, "series");
    start += Math.max(members.length, 1);
  }
}
