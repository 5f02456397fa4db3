// Runs the user's script, and tells which of its lines is running or failed.

import { ProblemError, toProblem } from "../../rpc/problem";
import { instrument, OBSERVER, type Observer } from "./instrument";
import { watchLoops } from "./slow-loops";

/** Holds the values that a script produced at its top level. */
export interface ScriptValues {
  /** Maps the name of each top-level variable to its value. */
  variables: Map<string, unknown>;
  /** Maps the start of each top-level expression statement to its value, which no variable holds. */
  discarded: Map<number, unknown>;
}

const SCRIPT_URL = "sketch.js";
const SCRIPT_FRAME = /sketch\.js:(\d+):\d+/;
const OVERFLOW = "The script ran out of stack or memory. Look for a function that calls itself without end.";

// The stack trace must be long enough to reach the script's frame, below the frames of the module and the wasm.
Object.assign(Error, { stackTraceLimit: 100 });

// A worker that closed itself would leave every later request unanswered.
self.close = () => {
  throw new Error("A script cannot close the sandbox.");
};

function lineOf(error: unknown): number | undefined {
  const frame = error instanceof Error ? SCRIPT_FRAME.exec(error.stack ?? "") : null;
  return frame ? Number(frame[1]) : undefined;
}

export const runningLine = (): number | undefined => lineOf(new Error());

/** Runs a script. Errors are left to reach `onerror`, because nothing else is told the line of a syntax error. */
export function evaluate(script: string): Promise<ScriptValues> {
  const { text, names } = instrument(script);
  const discarded = new Map<number, unknown>();
  let read: ((name: string) => unknown) | undefined;
  const observer: Observer = {
    start: (reader) => (read = reader),
    discard: (position, value) => discarded.set(position, value),
    loop: watchLoops(),
  };
  Object.assign(globalThis, { [OBSERVER]: observer });

  /** Reads a top-level variable. A name that is defined only inside a function or block gives nothing. */
  function variable(name: string): [string, unknown][] {
    try {
      return [[name, read?.(name)]];
    } catch {
      return [];
    }
  }

  return new Promise((resolve, reject) => {
    self.onerror = (message, _url, line, _column, thrown) => {
      reject(new ProblemError({ ...toProblem(thrown ?? message), line: lineOf(thrown) ?? line }));
      return true;
    };
    setTimeout(() => {
      // Firefox does not report a stack overflow to `onerror`. Any other result settles the promise before this timer.
      setTimeout(() => reject(new Error(OVERFLOW)));
      // Strict mode keeps one script's variables from the next. The directive shares line 1, so that no line moves.
      // biome-ignore lint/security/noGlobalEval: running the script is what the sandbox is for
      globalThis.eval(`"use strict";${text}\n//# sourceURL=${SCRIPT_URL}`);
      resolve({ variables: new Map(names.flatMap(variable)), discarded });
    });
  });
}
