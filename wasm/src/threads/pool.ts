/** The workers that share large kernels with the calling thread. The core decides what to share; see core/kernels/thread_pool.h. */
import { WORKER_SCRIPT } from "../../generated/embedded.ts";
import type { Native } from "../../generated/native.ts";
import { GradscopeError } from "../errors.ts";
import { withoutData } from "./binary.ts";
import { PAGE_BYTES, runTasks, Word, type WorkerSetup, waitWhile } from "./tasks.ts";

const MOST_THREADS = 16;

/** Whether there is shared memory, and this thread may wait on it, which a page's own thread may not. */
export const canUseThreads = (): boolean => typeof SharedArrayBuffer === "function" && !("document" in globalThis);

/** The loaded wasm, whose memory is shared. */
interface SharedCore {
  native: Native;
  binary: Uint8Array;
  memory: WebAssembly.Memory;
  table: WebAssembly.Table;
  relaxed: WebAssembly.Module | null;
}

export class WorkerPool {
  readonly #control = new Int32Array(new SharedArrayBuffer(Object.keys(Word).length * Int32Array.BYTES_PER_ELEMENT));
  readonly #core: SharedCore;
  #threads = 1;
  #growing: Promise<void> = Promise.resolve();

  constructor(core: SharedCore) {
    this.#core = core;
  }

  /** Starts workers until there are this many threads, counting the caller's own. */
  growTo(threads: number): Promise<void> {
    const grow = (): Promise<void> =>
      this.#startWorkers(Math.min(threads, MOST_THREADS)).catch((cause) => {
        throw new GradscopeError("FAILED_PRECONDITION", `cannot start a thread (${cause}); ask for threads: 1`, {
          cause,
        });
      });
    this.#growing = this.#growing.then(grow, grow);
    return this.#growing;
  }

  /** The core calls this with a function of its table. Returns false if a task has failed. */
  run(task: number, context: number, count: number): boolean {
    const control = this.#control;
    control[Word.task] = task;
    control[Word.context] = context;
    control[Word.pages] = this.#core.memory.buffer.byteLength / PAGE_BYTES;
    control[Word.unfinished] = count;
    control[Word.lastClaimed] = count;
    Atomics.store(control, Word.unclaimed, count);
    Atomics.notify(control, Word.unclaimed);
    runTasks(control, this.#core.table, 0);
    for (let left = Atomics.load(control, Word.unfinished); left > 0; left = Atomics.load(control, Word.unfinished)) {
      waitWhile(control, Word.unfinished, left);
    }
    return Atomics.exchange(control, Word.failed, 0) === 0;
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

const callOfServe = (setup: string, ready: string): string => `{ ${WORKER_SCRIPT}; tasks.serve(${setup}, ${ready}); }`;

async function startInNode(setup: WorkerSetup): Promise<void> {
  // Named by a variable, so that bundlers for browsers leave it alone.
  const name = "node:worker_threads";
  const threads = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  const source = `import("${name}").then((own) => ${callOfServe("own.workerData", "() => own.parentPort.postMessage(0)")})`;
  const worker = new threads.Worker(source, { eval: true, workerData: setup });
  await new Promise((resolve, reject) => worker.once("message", resolve).on("error", reject));
  worker.unref();
}

async function startInBrowser(setup: WorkerSetup): Promise<void> {
  const source = `onmessage = (event) => ${callOfServe("event.data", "() => postMessage(0)")}`;
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  await new Promise((resolve, reject) => {
    worker.onmessage = resolve;
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(setup);
  });
}
