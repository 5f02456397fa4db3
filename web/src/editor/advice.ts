// JavaScript says only that a name "is not a function". This adds the name that was probably meant.

import { distance } from "fastest-levenshtein";
import type { Problem } from "../rpc/problem";
import { graphWords, scopeWords } from "./vocabulary";

const NOT_A_FUNCTION = /(\w+) is not a function$/;
const LETTERS_PER_SLIP = 4;

const CALLS = [
  ...scopeWords.map(({ name }) => ({ name, call: `s.${name}` })),
  ...graphWords.map(({ name }) => ({ name, call: `graph.${name}` })),
];

const plain = (name: string) => name.toLowerCase().replaceAll("_", "");

export function withAdvice(problem: Problem | null): Problem | null {
  const typed = problem && NOT_A_FUNCTION.exec(problem.message)?.[1];
  if (!typed) return problem;
  const [nearest] = CALLS.map(({ name, call }) => ({ call, slips: distance(plain(name), plain(typed)) }))
    .filter(({ slips }) => slips <= typed.length / LETTERS_PER_SLIP)
    .sort((a, b) => a.slips - b.slips);
  return nearest ? { ...problem, message: `${problem.message}. Did you mean ${nearest.call}?` } : problem;
}
