// Runs the user's script, and tells which of its lines is running or failed.

import { ProblemError, toProblem } from "../../rpc/problem";

const SCRIPT_URL = "sketch.js";
const SCRIPT_FRAME = /sketch\.js:(\d+):\d+/;
const OVERFLOW = "The script ran out of stack or memory. Look for a function that calls itself without end.";

// The script's frame lies below those of the module and the wasm.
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

/** Errors are left to reach `onerror`, because nothing else is told the line of a syntax error. */
export function evaluate(script: string): Promise<void> {
  return new Promise((resolve, reject) => {
    self.onerror = (message, _url, line, _column, thrown) => {
      reject(new ProblemError({ ...toProblem(thrown ?? message), line: lineOf(thrown) ?? line }));
      return true;
    };
    setTimeout(() => {
      // Firefox does not tell `onerror` of a stack that overflows. By this time any other outcome is known.
      setTimeout(() => reject(new Error(OVERFLOW)));
      // Strict mode keeps one script's variables from the next. It shares line 1 so that no line moves.
      // biome-ignore lint/security/noGlobalEval: running the script is what the sandbox is for
      globalThis.eval(`"use strict";${script}\n//# sourceURL=${SCRIPT_URL}`);
      resolve();
    });
  });
}
