// Links that span many rows make dagre slow and its layout wide. This file picks the links to route around the side.

import type { Level, LevelLayout } from "./level";

type Link = Level["links"][number];

const MAX_ROWS_PASSED = 400;
const MAX_LONG_INPUTS = 5;
const LONGEST_DIRECT = 3;

/** Computes the earliest row that each end of a link can have. Ends on a cycle are only roughly placed. */
function earliestRows(links: Link[]): Map<string, number> {
  const ends = new Map(links.flat().map((id) => [id, { row: 0, waiting: 0, targets: [] as string[] }]));
  for (const [from, to] of links) {
    ends.get(from)?.targets.push(to);
    const target = ends.get(to);
    if (target) target.waiting++;
  }
  const ready = [...ends.values()].filter(({ waiting }) => waiting === 0);
  for (const { row, targets } of ready) {
    for (const target of targets.flatMap((id) => ends.get(id) ?? [])) {
      target.row = Math.max(target.row, row + 1);
      if (--target.waiting === 0) ready.push(target);
    }
  }
  return new Map([...ends].map(([id, { row }]) => [id, row]));
}

export function findDetours(links: Link[]): Set<Link> {
  const earliest = earliestRows(links);
  // A box without inputs is placed in the row just above its first reader.
  const sourceRows = new Map<string, number>();
  for (const [from, to] of links) {
    if (earliest.get(from) === 0)
      sourceRows.set(from, Math.min(sourceRows.get(from) ?? Infinity, (earliest.get(to) ?? 0) - 1));
  }
  const row = (id: string) => sourceRows.get(id) ?? earliest.get(id) ?? 0;
  const passed = ([from, to]: Link) => Math.max(0, row(to) - row(from) - 1);
  const longInputs = new Map(links.map(([, to]): [string, Link[]] => [to, []]));
  for (const link of links) if (passed(link) > 0) longInputs.get(link[1])?.push(link);
  // A box that reads every box of a chain, as a folded gradient does, would pull that chain sideways.
  const fanIns = [...longInputs.values()].filter(({ length }) => length > MAX_LONG_INPUTS);
  const isCrowded = links.reduce((sum, link) => sum + passed(link), 0) > MAX_ROWS_PASSED;
  return new Set([...fanIns.flat(), ...(isCrowded ? links.filter((link) => passed(link) > LONGEST_DIRECT) : [])]);
}

/** Finds the links that skip a row in a finished layout, except the shortest into each box and out of each source. */
export function findLongLinks(links: Link[], { boxes }: LevelLayout): Set<Link> {
  const middle = (id: string) => (boxes.get(id)?.y ?? 0) + (boxes.get(id)?.height ?? 0) / 2;
  const rows = [...new Set(links.flat().map(middle))].sort((a, b) => a - b);
  const span = ([from, to]: Link) => Math.abs(rows.indexOf(middle(to)) - rows.indexOf(middle(from)));
  const readers = new Set(links.map(([, to]) => to));
  const held = new Set<string>();
  const long = new Set<Link>();
  for (const link of [...links].sort((a, b) => span(a) - span(b))) {
    const ends = readers.has(link[0]) ? [link[1]] : link;
    if (span(link) > 1 && ends.every((id) => held.has(id))) long.add(link);
    for (const id of ends) held.add(id);
  }
  return long;
}
