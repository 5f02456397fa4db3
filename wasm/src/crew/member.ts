/** A worker that takes on rows of large products. The core decides which; see core/kernels/crew.h. */
import { MEMBER_SCRIPT } from "../../generated/member.ts";
import { type Orders, State } from "./serve.ts";

/** Both factors and the result must fit, or the core does the share itself. The worker's wasm has room for this many. */
const MOST_FLOATS = 2 ** 25;
const CONTROL_WORDS = 11;

export interface FactorRecord {
  data: Float32Array;
  lines: number;
  stride: number;
  transposed: boolean;
}

export class Member {
  readonly #control = new Int32Array(new SharedArrayBuffer(CONTROL_WORDS * Int32Array.BYTES_PER_ELEMENT));
  readonly #floats = new Float32Array(new SharedArrayBuffer(MOST_FLOATS * Float32Array.BYTES_PER_ELEMENT));
  #hasJob = false;

  static async launch(kernel: WebAssembly.Module): Promise<Member> {
    const member = new Member();
    const launch = typeof Worker === "function" && !("process" in globalThis) ? launchInBrowser : launchInNode;
    await launch({ kernel, control: member.#control, floats: member.#floats });
    return member;
  }

  start(a: FactorRecord, b: FactorRecord, depth: number): void {
    const endOfB = a.data.length + b.data.length;
    const end = endOfB + a.lines * b.lines;
    this.#hasJob = end <= MOST_FLOATS && this.#settled() === State.idle;
    if (!this.#hasJob) return;
    this.#floats.set(a.data);
    this.#floats.set(b.data, a.data.length);
    const sizes = [a, b].flatMap(({ lines, stride, transposed }) => [lines, stride, Number(transposed)]);
    this.#control.set([a.data.length, endOfB, end, ...sizes, depth], 1);
    Atomics.store(this.#control, 0, State.working);
    Atomics.notify(this.#control, 0);
  }

  finish(product: Float32Array): boolean {
    if (!this.#hasJob || this.#settled() !== State.idle) return false;
    product.set(this.#floats.subarray(0, product.length));
    return true;
  }

  #settled(): number {
    while (Atomics.load(this.#control, 0) === State.working) Atomics.wait(this.#control, 0, State.working);
    return Atomics.load(this.#control, 0);
  }
}

/** Whether there is shared memory, and this thread may wait on it, which a page's own thread may not. */
export function canShareWork(): boolean {
  return typeof SharedArrayBuffer === "function" && !("document" in globalThis);
}

const callOfServe = (orders: string, ready: string): string =>
  `{ ${MEMBER_SCRIPT}; member.serve(${orders}, ${ready}); }`;

async function launchInNode(orders: Orders): Promise<void> {
  // Named by a variable, so that bundlers for browsers leave it alone.
  const name = "node:worker_threads";
  const threads = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  const source = `import("${name}").then((own) => ${callOfServe("own.workerData", "() => own.parentPort.postMessage(0)")})`;
  const worker = new threads.Worker(source, { eval: true, workerData: orders });
  await new Promise((resolve, reject) => worker.once("message", resolve).on("error", reject));
  worker.unref();
}

async function launchInBrowser(orders: Orders): Promise<void> {
  const source = `onmessage = (event) => ${callOfServe("event.data", "() => postMessage(0)")}`;
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  await new Promise((resolve, reject) => {
    worker.onmessage = resolve;
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(orders);
  });
}
