// A backward pass is usually a chain with a leaf, a box that nothing reads, at each link. Dagre centres each box over
// its readers, so a long chain drifts sideways. It stays straight if every leaf is placed to the right of the chain.

import type { Level, Neighbours } from "./level";

const MAX_UNALIGNED_CHAIN = 8;

/** Pairs each leaf with the chain's box that must stand on its left. Returns no pairs if the chain is short. */
export function findChainLeaves({ links, exits }: Level): Neighbours {
  const read = new Set(links.map(([from]) => from));
  const nextInChain = new Map(links.filter(([, to]) => read.has(to)));
  const leaves = links.flatMap(([from, to]): Neighbours => {
    const chainBox = nextInChain.get(from);
    return chainBox === undefined || read.has(to) || exits.includes(to) ? [] : [[chainBox, to]];
  });
  return new Set(leaves.map(([chainBox]) => chainBox)).size > MAX_UNALIGNED_CHAIN ? leaves : [];
}
