import { opWords, type Word } from "../editor/vocabulary";
import { VARIABLE } from "./line";

const WORDS: Word[] = [...opWords, { name: VARIABLE.name, signature: "", doc: VARIABLE.doc, op: VARIABLE }];

/** The search also finds ops by these everyday names. */
const EVERYDAY_NAMES: Record<string, string> = {
  Add: "plus, addition",
  Sub: "subtract, subtraction, minus, difference",
  Mul: "multiply, multiplication, times, product",
  Div: "divide, division, quotient",
  MatMul: "matrix multiply, matrix multiplication, matrix product, dot product, dense, linear",
  Mean: "average",
  Sum: "total, add up",
  Prod: "product of elements",
  Sqrt: "square root, root",
  Pow: "power, exponent",
  Exp: "exponential",
  Log: "logarithm, natural logarithm",
  Neg: "negate, negative",
  Abs: "absolute value, magnitude",
  Max: "largest",
  Min: "smallest",
  Sin: "sine",
  Cos: "cosine",
  Sigmoid: "logistic",
  Conv2D: "convolution, convolve",
  MaxPool: "max pooling, pooling",
  AvgPool: "average pooling",
  ConcatV2: "concatenate, join",
  Pack: "stack",
  Unpack: "unstack",
  SelectV2: "where, choose",
  ClipByValue: "clamp, clip",
  StopGradient: "detach",
  Const: "constant, number",
  Placeholder: "input",
  GatherV2: "lookup, embedding",
  [VARIABLE.name]: "variable, weight, parameter",
};

/**
 * Searches the ops. Exact names rank first, then partial names from the shortest up, then matches in the documentation.
 */
export function search(query: string): Word[] {
  const terms = query.toLowerCase().match(/[^\s_]+/g);
  if (!terms) return WORDS;
  const phrase = terms.join(" ");
  const matches = (text: string) => terms.every((term) => text.toLowerCase().includes(term));
  const everyday = ({ op }: Word) => EVERYDAY_NAMES[op?.name ?? ""]?.split(", ") ?? [];
  const byLength = WORDS.toSorted((a, b) => a.name.length - b.name.length);
  return [
    ...new Set([
      ...byLength.filter((word) => everyday(word).includes(phrase)),
      ...byLength.filter(({ name }) => name.toLowerCase() === terms.join("")),
      ...byLength.filter((word) => everyday(word).some((name) => name.startsWith(phrase))),
      ...byLength.filter(({ name }) => matches(name)),
      ...WORDS.filter((word) => matches(`${word.name} ${everyday(word)} ${word.doc}`)),
    ]),
  ];
}
