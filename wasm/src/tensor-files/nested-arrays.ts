/**
 * Parses nested arrays as JSON and JavaScript write them, and as Python, NumPy, PyTorch, TensorFlow and JAX print them.
 */

import parseJson5 from "json5/lib/parse.js";
import { LIMITS } from "../../generated/constants.ts";
import { describe } from "../arguments.ts";
import { findDType } from "../dtypes.ts";
import { GradscopeError, refuse } from "../errors.ts";
import { type DType, sizeOf, type Tensor } from "../tensor.ts";
import { decodeText } from "../text.ts";
import { checkStringCount, ElementBuffer } from "./element-buffer.ts";
import { fromElements, readElement } from "./elements.ts";

const MAX_RANK = LIMITS.rank;
const EXAMPLE = 'write a value such as 3, true, "text" or [[1, 2], [3, 4]]';

const PREAMBLE = /\s*(Out ?\[\d+\]:\s*)?(Parameter containing:\s*)?/y;
const SPACE = /\s+|\/\/.*|\/\*[\s\S]*?\*\//y;
const PACKAGE = /(?:np|numpy|jnp|torch|tf|mx)\./;
const CONSTRUCTOR = /(?:as|Device)?array|tensor|matrix|memmap|constant|Variable|(?:b?float|u?int|bool|str|bytes)\d*_?/;
/** Matches the start of a call that wraps a value, such as `array(` or `np.float32(`. */
const CALL = new RegExp(`(?:${PACKAGE.source})?(?:${CONSTRUCTOR.source})\\(`, "iy");
/** Matches the text before the value in a form such as `<tf.Tensor: shape=(2,), dtype=float32, numpy=`. */
const ANGLE = /<(?:tf\.|Keras)?(?:Tensor|Variable)\b[^<>[\]]{0,1000}?\b(?:numpy|value)=/y;
/** Matches a keyword argument after the value in a call, such as `, dtype=float32` or `, grad_fn=<AddBackward0>`. */
const KEYWORD = /,\s*(\w+)=(\([^()]*\)|\[[^[\]]*\]|<.*?>(?=[,)])|'[^']*'|"[^"]*"|[\w.]+(?:\([^()]*\))?)\s*/y;
const QUOTED = /b?(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')/y;
const WORD = /[^\s,[\]()<>]+/y;
const STATED_DTYPE = /(?:\bdtype=['"]?(?:\w+\.)?|\bnp\.)((?:b?float|u?int)\d+|bool)/g;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Returns whether text starts like a nested array rather than a CSV. For strings, prose must not pass for a call. */
export function startsWithNestedArray(start: string, dtype: DType | undefined): boolean {
  const rest = start.slice(matchAt(PREAMBLE, start, 0)?.[0].length);
  if (/^(\[|<(tf\.|Keras|Variable)|b?'[^'\n]*'\s*$)/.test(rest)) return true;
  const call = matchAt(CALL, rest, 0);
  if (dtype === "string") return call !== null && /^\s*(\[|b?["'])/.test(rest.slice(call[0].length));
  return call !== null || /^(\(\s*[-\d.([]|\([\w.]+\(|np\.(True|False)_|\w+\((\w+=)?\[)/.test(rest);
}

function statedDType(text: string): DType | undefined {
  const stated = new Set<DType>();
  for (const [, name] of text.matchAll(STATED_DTYPE)) {
    stated.add(findDType(name)?.name ?? (name === "float128" ? "float64" : "float32"));
  }
  return stated.size > 1 ? "float64" : [...stated][0];
}

class Parser {
  readonly #text: string;
  readonly #dtype: DType | undefined;
  #at = 0;
  readonly #shape: number[] = [];
  /** The elements lie at this depth. It is undefined until the first element is read. */
  #rank: number | undefined;
  /** Holds the shape that a `shape=` or `size=` argument states for the whole value. */
  #statedShape: number[] | undefined;
  #numbers: ElementBuffer | undefined;
  readonly #strings: string[] = [];

  constructor(text: string, dtype: DType | undefined) {
    this.#text = text;
    this.#dtype = dtype;
  }

  read(): Tensor {
    this.#take(PREAMBLE);
    this.#value(0, 0);
    if (this.#peek()) this.#unexpected();
    const size = this.#numbers?.length ?? this.#strings.length;
    const shape = this.#statedShape ?? this.#shape;
    if (sizeOf(shape) !== size) refuse(`it states the shape [${shape}], but holds ${size} elements; paste all of it`);
    if (this.#numbers) return this.#numbers.toTensor(shape);
    return fromElements(this.#strings, shape, this.#dtype ?? (size > 0 ? "string" : statedDType(this.#text)));
  }

  #take(pattern: RegExp): string | undefined {
    const start = this.#at;
    pattern.lastIndex = start;
    if (!pattern.test(this.#text)) return undefined;
    this.#at = pattern.lastIndex;
    return this.#text.slice(start, this.#at);
  }

  /** Skips spaces and comments, and returns the next character. */
  #peek(): string | undefined {
    for (;;) {
      const next = this.#text[this.#at];
      if (next === " ") this.#at++;
      else if ((next >= "!" && next <= "~" && next !== "/") || !this.#take(SPACE)) return next;
    }
  }

  #fail(fault: string, remedy: string): never {
    let line = 1;
    for (let at = 0; at < this.#at; at++) if (this.#text[at] === "\n") line++;
    return refuse(`${fault} on line ${line}; ${remedy}`);
  }

  #unexpected(): never {
    const found = this.#peek() ? describe(this.#text.slice(this.#at, this.#at + 20)) : "end of input";
    return this.#fail(`unexpected ${found}`, EXAMPLE);
  }

  #close(bracket: string): void {
    if (this.#peek() !== bracket) this.#unexpected();
    this.#at++;
  }

  #value(depth: number, calls: number): void {
    if (depth > MAX_RANK || calls > MAX_RANK) {
      throw new GradscopeError("RESOURCE_EXHAUSTED", `the brackets are nested more than ${MAX_RANK} levels deep`);
    }
    const next = this.#peek() ?? this.#unexpected();
    if (next === "[" || next === "(") {
      this.#list(depth, calls, next === "[" ? "]" : ")");
    } else if (next === "<") {
      const opening = this.#take(ANGLE) ?? this.#fail("there is no value", "paste a tensor that has been computed");
      this.#value(depth, calls + 1);
      this.#close(">");
      if (depth === 0) this.#stateShape(/\bshape=(\([^()]*\))/.exec(opening)?.[1]);
    } else if (next > "9" && this.#take(CALL)) {
      this.#value(depth, calls + 1);
      this.#keywords(depth);
      this.#close(")");
    } else {
      this.#element(depth, next);
    }
  }

  #keywords(depth: number): void {
    while (this.#peek() === ",") {
      const [whole, name, value] = matchAt(KEYWORD, this.#text, this.#at) ?? this.#unexpected();
      this.#at += whole.length;
      if (depth === 0 && (name === "shape" || name === "size")) this.#stateShape(value);
    }
  }

  #stateShape(tuple: string | undefined): void {
    if (tuple && /^[([][\d, ]*[)\]]$/.test(tuple)) this.#statedShape = (tuple.match(/\d+/g) ?? []).map(Number);
  }

  #list(depth: number, calls: number, closing: string): void {
    if (this.#rank !== undefined && depth >= this.#rank) this.#ragged();
    let length = 0;
    let hasComma = false;
    for (this.#at++; this.#peek() !== closing; length++) {
      this.#value(depth + 1, calls);
      if (this.#peek() !== ",") continue;
      this.#at++;
      hasComma = true;
    }
    // Accountants write a negative number as (5), so parentheses without a comma are rejected as ambiguous.
    if (closing === ")" && !hasComma) this.#fail("round brackets hold no comma", EXAMPLE);
    this.#at++;
    if (length === 0) this.#rank ??= depth + 1;
    this.#shape[depth] ??= length;
    if (this.#shape[depth] !== length) this.#ragged();
  }

  #ragged(): never {
    return this.#fail("the array is ragged", "give every row the length and depth of the first");
  }

  #element(depth: number, next: string): void {
    const quoted = next === '"' || next === "'" || next === "b" ? this.#take(QUOTED) : undefined;
    const word = quoted ? this.#unquote(quoted) : (this.#take(WORD) ?? this.#unexpected());
    if (!quoted && (word === "..." || word === "…")) {
      this.#fail('elements were left out at the "..."', "save the whole array with numpy.save, and use that file");
    }
    this.#rank ??= depth;
    if (depth !== this.#rank) this.#ragged();
    if (this.#dtype === "string" || this.#strings.length > 0 || (quoted && !this.#dtype && !this.#numbers)) {
      if (!quoted) this.#fail(`${describe(word)} is not a string`, "put it in quotes");
      checkStringCount(this.#strings.push(word));
      return;
    }
    const spelling = next === "n" ? word.replace(/^np\.(\w+?)_?$/, "$1") : word;
    if (!this.#numbers) {
      const natural = typeof readElement(spelling) === "boolean" ? "bool" : "float32";
      this.#numbers = new ElementBuffer(this.#dtype ?? statedDType(this.#text) ?? natural, this.#text.length);
    }
    const { dtype } = this.#numbers;
    const value = readElement(spelling, dtype);
    if (value === undefined)
      this.#fail(`${describe(word)} is not a number`, "write a plain one, or NaN if it is missing");
    if (!this.#numbers.add(typeof value === "bigint" ? value : Number(value))) {
      this.#fail(`${dtype} cannot hold ${word}`, "correct it, or read it as another dtype");
    }
  }

  /** Decodes a quoted string. Python's escapes are JavaScript's except for `\U`, and its `b'...'` holds UTF-8 bytes. */
  #unquote(quoted: string): string {
    const isBytes = quoted[0] === "b";
    try {
      const literal = quoted.slice(isBytes ? 1 : 0).replace(/\\(?:U([\da-f]{8})|.)/g, (whole, point) => {
        return point ? String.fromCodePoint(Number.parseInt(point, 16)) : whole;
      });
      const text = parseJson5<string>(literal);
      return isBytes ? decodeText(Uint8Array.from(text, (character) => character.charCodeAt(0))) : text;
    } catch {
      return this.#fail(`${describe(quoted)} has a wrong escape`, "write a backslash as two");
    }
  }
}

export const readNestedArray = (text: string, dtype: DType | undefined): Tensor => new Parser(text, dtype).read();
