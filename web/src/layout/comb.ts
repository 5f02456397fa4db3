// A comb is a chain with a dead end, a tooth, at each step: the usual shape of a backward pass. Dagre centres each box
// over its readers, which makes a long comb a staircase. It runs straight if every tooth stands right of the chain.

import type { Level, Neighbours } from "./level";

const LONGEST_STAIRCASE = 8;

/** Each tooth, with the step of the chain to stand on its left. None if the level has no long comb. */
export function findTeeth({ links, exits }: Level): Neighbours {
  const read = new Set(links.map(([from]) => from));
  const nextStep = new Map(links.filter(([, to]) => read.has(to)));
  const teeth = links.flatMap(([from, to]): Neighbours => {
    const step = nextStep.get(from);
    return step === undefined || read.has(to) || exits.includes(to) ? [] : [[step, to]];
  });
  return new Set(teeth.map(([step]) => step)).size > LONGEST_STAIRCASE ? teeth : [];
}
