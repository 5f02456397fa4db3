/**
 * Shares the tasks of a job among threads. The build turns this file into the script that each worker runs.
 *
 * The calling thread describes a job in a shared control array, and publishes it by storing the number of tasks in
 * `unclaimed`. A thread claims a task by decrementing `unclaimed`, and decrements `unfinished` when the task is done.
 * The job ends when `unfinished` reaches 0.
 */
import { replaceMicrokernel } from "../relaxed-simd.ts";

/** Gives the position of each word in the shared control array. */
export const ControlWord = {
  unclaimed: 0,
  unfinished: 1,
  task: 2,
  context: 3,
  pages: 4,
  failed: 5,
  lastClaimed: 6,
} as const;
export const PAGE_BYTES = 65536;

/** A thread spins this often before it sleeps, since kernels come microseconds apart and waking takes far longer. */
const POLLS_BEFORE_SLEEP = 200_000;

export interface WorkerSetup {
  core: WebAssembly.Module;
  /** The microkernel's module is null if the engine lacks relaxed SIMD. */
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
  for (
    let left = Atomics.load(control, ControlWord.unclaimed);
    left > 0;
    left = Atomics.load(control, ControlWord.unclaimed)
  ) {
    if (Atomics.compareExchange(control, ControlWord.unclaimed, left, left - 1) !== left) continue;
    try {
      prepare?.();
      const index = thread === 0 ? first++ : Atomics.sub(control, ControlWord.lastClaimed, 1) - 1;
      table.get(control[ControlWord.task])(control[ControlWord.context], index, thread);
    } catch {
      Atomics.store(control, ControlWord.failed, 1);
    }
    if (Atomics.sub(control, ControlWord.unfinished, 1) === 1) Atomics.notify(control, ControlWord.unfinished);
  }
}

/** Instantiates the core in a worker, calls `ready`, and then runs tasks forever. */
export function runWorker(setup: WorkerSetup, ready: () => void): void {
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
  /** Growing the memory by zero pages makes this thread see that another thread has grown it. */
  const syncMemorySize = (): void => {
    if (pages < control[ControlWord.pages]) pages = memory.grow(0);
  };
  ready();
  for (;;) {
    waitWhile(control, ControlWord.unclaimed, 0);
    runTasks(control, table, setup.thread, syncMemorySize);
  }
}
