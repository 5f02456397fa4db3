// Adds a "Did you mean" suggestion to JavaScript's "is not a function" error.

import { distance } from "fastest-levenshtein";
import type { Problem } from "../rpc/problem";
import { graphWords, scopeWords } from "./vocabulary";

const NOT_A_FUNCTION = /(\w+) is not a function$/;
const LETTERS_PER_TYPO = 4;

const CALLS = [
  ...scopeWords.map(({ name }) => ({ name, call: `s.${name}` })),
  ...graphWords.map(({ name }) => ({ name, call: `graph.${name}` })),
];

const plain = (name: string) => name.toLowerCase().replaceAll("_", "");

export function withAdvice(problem: Problem | null): Problem | null {
  const typed = problem && NOT_A_FUNCTION.exec(problem.message)?.[1];
  if (!typed) return problem;
  const [nearest] = CALLS.map(({ name, call }) => ({ call, typos: distance(plain(name), plain(typed)) }))
    .filter(({ typos }) => typos <= typed.length / LETTERS_PER_TYPO)
    .sort((a, b) => a.typos - b.typos);
  return nearest ? { ...problem, message: `${problem.message}. Did you mean ${nearest.call}?` } : problem;
}
