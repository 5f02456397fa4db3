/**
 * Starts the workers that share large kernels with the calling thread. The core decides how to split the work; see
 * core/kernels/thread_pool.h.
 */
import { WORKER_SCRIPT } from "../../generated/embedded.ts";
import type { Native } from "../../generated/native.ts";
import { GradscopeError } from "../errors.ts";
import { withoutData } from "./binary.ts";
import { ControlWord, PAGE_BYTES, runTasks, type WorkerSetup, waitWhile } from "./tasks.ts";

const MAX_THREADS = 16;

/** Returns whether shared memory exists and this thread may block on it. A page's main thread may not. */
export const canUseThreads = (): boolean => typeof SharedArrayBuffer === "function" && !("document" in globalThis);

/** Holds the parts of the loaded wasm that the pool and its workers need. */
interface SharedCore {
  native: Native;
  binary: Uint8Array;
  memory: WebAssembly.Memory;
  table: WebAssembly.Table;
  relaxed: WebAssembly.Module | null;
}

export class WorkerPool {
  readonly #control = new Int32Array(
    new SharedArrayBuffer(Object.keys(ControlWord).length * Int32Array.BYTES_PER_ELEMENT),
  );
  readonly #core: SharedCore;
  #threads = 1;
  #growing: Promise<void> = Promise.resolve();

  constructor(core: SharedCore) {
    this.#core = core;
  }

  /** Starts workers until there are this many threads, counting the caller's own. */
  growTo(threads: number): Promise<void> {
    const grow = (): Promise<void> =>
      this.#startWorkers(Math.min(threads, MAX_THREADS)).catch((cause) => {
        throw new GradscopeError("FAILED_PRECONDITION", `cannot start a thread (${cause}); ask for threads: 1`, {
          cause,
        });
      });
    this.#growing = this.#growing.then(grow, grow);
    return this.#growing;
  }

  /** Runs `count` tasks on all threads, and returns false if one failed. `task` is an index in the function table. */
  run(task: number, context: number, count: number): boolean {
    const control = this.#control;
    control[ControlWord.task] = task;
    control[ControlWord.context] = context;
    control[ControlWord.pages] = this.#core.memory.buffer.byteLength / PAGE_BYTES;
    control[ControlWord.unfinished] = count;
    control[ControlWord.lastClaimed] = count;
    Atomics.store(control, ControlWord.unclaimed, count);
    Atomics.notify(control, ControlWord.unclaimed);
    runTasks(control, this.#core.table, 0);
    for (
      let left = Atomics.load(control, ControlWord.unfinished);
      left > 0;
      left = Atomics.load(control, ControlWord.unfinished)
    ) {
      waitWhile(control, ControlWord.unfinished, left);
    }
    return Atomics.exchange(control, ControlWord.failed, 0) === 0;
  }

  async #startWorkers(threads: number): Promise<void> {
    if (this.#threads >= threads) return;
    const { native, binary, memory, relaxed } = this.#core;
    const core = await WebAssembly.compile(withoutData(binary));
    const start = typeof Worker === "function" && !("process" in globalThis) ? startInBrowser : startInNode;
    for (; this.#threads < threads; this.#threads++) {
      await start({
        core,
        relaxed,
        memory,
        control: this.#control,
        thread: this.#threads,
        stackTop: native.addWorker(this),
        stackSetterIndex: native.stackSetterIndex(),
        microkernelIndex: native.microkernelIndex(),
      });
    }
  }
}

const workerSource = (setup: string, ready: string): string =>
  `{ ${WORKER_SCRIPT}; tasks.runWorker(${setup}, ${ready}); }`;

async function startInNode(setup: WorkerSetup): Promise<void> {
  // The specifier is a variable, so that bundlers for browsers do not try to resolve it.
  const name = "node:worker_threads";
  const threads = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  const body = workerSource("own.workerData", "() => own.parentPort.postMessage(0)");
  const source = `import("${name}").then((own) => ${body})`;
  const worker = new threads.Worker(source, { eval: true, workerData: setup });
  await new Promise((resolve, reject) => worker.once("message", resolve).on("error", reject));
  worker.unref();
}

async function startInBrowser(setup: WorkerSetup): Promise<void> {
  const source = `onmessage = (event) => ${workerSource("event.data", "() => postMessage(0)")}`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url);
  await new Promise((resolve, reject) => {
    worker.onmessage = resolve;
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(setup);
  }).finally(() => URL.revokeObjectURL(url));
}
