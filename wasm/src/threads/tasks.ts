/** How threads share out the tasks of a job. The build turns this file into the script that a worker starts with. */
import { replaceMicrokernel } from "../relaxed-simd.ts";

/** The words of the shared array through which the threads agree. */
export const Word = { unclaimed: 0, unfinished: 1, task: 2, context: 3, pages: 4, failed: 5, lastClaimed: 6 } as const;
export const PAGE_BYTES = 65536;

/** A model's kernels follow one another within microseconds, and waking a sleeping thread takes far longer. */
const POLLS_BEFORE_SLEEP = 200_000;

export interface WorkerSetup {
  core: WebAssembly.Module;
  /** Null where the engine lacks relaxed SIMD. */
  relaxed: WebAssembly.Module | null;
  memory: WebAssembly.Memory;
  control: Int32Array;
  thread: number;
  stackTop: number;
  stackSetterIndex: number;
  microkernelIndex: number;
}

/** Returns once a word no longer has this value. */
export function waitWhile(control: Int32Array, word: number, value: number): void {
  for (let polls = 0; Atomics.load(control, word) === value; polls++) {
    if (polls > POLLS_BEFORE_SLEEP) Atomics.wait(control, word, value);
  }
}

/**
 * Claims and runs tasks until none is left. A job cannot end, or be replaced, while a claimed task is unfinished. The
 * calling thread works from the front and the workers from the back, so each tends to get the data that it has cached.
 */
export function runTasks(control: Int32Array, table: WebAssembly.Table, thread: number, prepare?: () => void): void {
  let first = 0;
  for (let left = Atomics.load(control, Word.unclaimed); left > 0; left = Atomics.load(control, Word.unclaimed)) {
    if (Atomics.compareExchange(control, Word.unclaimed, left, left - 1) !== left) continue;
    try {
      prepare?.();
      const index = thread === 0 ? first++ : Atomics.sub(control, Word.lastClaimed, 1) - 1;
      table.get(control[Word.task])(control[Word.context], index, thread);
    } catch {
      Atomics.store(control, Word.failed, 1);
    }
    if (Atomics.sub(control, Word.unfinished, 1) === 1) Atomics.notify(control, Word.unfinished);
  }
}

/** The whole life of a worker. */
export function serve(setup: WorkerSetup, ready: () => void): void {
  const { core, relaxed, memory, control } = setup;
  // Tasks only do arithmetic, so they call none of the imported functions.
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module, name, kind } of WebAssembly.Module.imports(core)) {
    imports[module] = { ...imports[module], [name]: kind === "memory" ? memory : () => {} };
  }
  const exported = Object.values(new WebAssembly.Instance(core, imports).exports);
  const table = exported.find((member) => member instanceof WebAssembly.Table) as WebAssembly.Table;
  table.get(setup.stackSetterIndex)(setup.stackTop);
  if (relaxed) replaceMicrokernel(relaxed, memory, table, setup.microkernelIndex);

  let pages = 0;
  /** Growing by nothing is how a thread learns that another has grown the memory. */
  const catchUp = (): void => {
    if (pages < control[Word.pages]) pages = memory.grow(0);
  };
  ready();
  for (;;) {
    waitWhile(control, Word.unclaimed, 0);
    runTasks(control, table, setup.thread, catchUp);
  }
}
