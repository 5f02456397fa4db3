// Sends typed requests to a worker. An API is an interface of functions that each take one argument of plain data.

import { type Problem, ProblemError, toProblem } from "./problem";

type Params<F> = F extends (params: infer P) => unknown ? P : never;
type Result<F> = F extends (params: never) => infer R ? Awaited<R> : never;
export type Ask<Api> = <M extends keyof Api>(method: M, params: Params<Api[M]>) => Promise<Result<Api[M]>>;

type Request<Api> = { id: number; method: keyof Api; params: never };
type Response = { id: number; result: unknown } | { id: number; problem: Problem };
type Progress = { progress: string };

let servedPort: MessagePort | undefined;

/** Tells the page what a slow request is doing. The message arrives even while the worker stays busy. */
export const reportProgress = (progress: string): void => servedPort?.postMessage({ progress } satisfies Progress);

/** Runs in the worker. It waits for a port, and then answers that port's requests one at a time, in order. */
export function serve<Api extends Record<keyof Api, (params: never) => unknown>>(api: Api, ready?: Promise<unknown>) {
  let queue = Promise.resolve();

  async function answer(port: MessagePort, { id, method, params }: Request<Api>) {
    try {
      await ready;
      port.postMessage({ id, result: await api[method](params) } satisfies Response);
    } catch (thrown) {
      port.postMessage({ id, problem: toProblem(thrown) } satisfies Response);
    }
  }

  self.onmessage = ({ ports: [port] }) => {
    servedPort = port;
    if (port) port.onmessage = ({ data }) => (queue = queue.then(() => answer(port, data)));
  };
}

/** Starts a worker, hands it the port, and returns the function that ends it. */
export type Launch = (port: MessagePort) => () => void;

/** A dead worker looks the same as a busy one, so the user is told after this long without an answer. */
export const UNRESPONSIVE_MS = 8000;

/** Requests that are open when their worker is stopped reject with this error. */
export class Stopped extends Error {}

/**
 * Calls a worker from the page. The worker starts with the first request, and again with the first one after `stop`.
 */
export class Remote<Api> {
  #worker?: { port: MessagePort; end: () => void };
  #open = new Map<number, { resolve: (result: never) => void; reject: (error: Error) => void }>();
  #lastId = 0;
  #lastRequest: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly launch: Launch,
    private readonly onProgress?: (progress: string) => void,
  ) {}

  get started(): boolean {
    return this.#worker !== undefined;
  }

  ask: Ask<Api> = (method, params) => {
    this.#worker ??= this.#start();
    const id = ++this.#lastId;
    this.#worker.port.postMessage({ id, method, params });
    const request = new Promise<never>((resolve, reject) => this.#open.set(id, { resolve, reject }));
    this.#lastRequest = request;
    return request;
  };

  stop(): void {
    this.#worker?.port.close();
    this.#worker?.end();
    this.#worker = undefined;
    for (const { reject } of this.#open.values()) reject(new Stopped("Stopped."));
    this.#open.clear();
  }

  /** Waits for the open requests to finish, and stops the worker if they take longer than the timeout. */
  async finishOrStop(timeoutMs: number): Promise<void> {
    while (this.#open.size > 0) {
      const awaited = this.#lastId;
      const timeout = new Promise((resolve) => setTimeout(resolve, timeoutMs));
      await Promise.race([Promise.allSettled([this.#lastRequest]), timeout]);
      if (this.#open.has(awaited)) this.stop();
    }
  }

  #start() {
    const { port1: port, port2 } = new MessageChannel();
    port.onmessage = ({ data }: MessageEvent<Response | Progress>) => {
      if ("progress" in data) return this.onProgress?.(data.progress);
      const request = this.#open.get(data.id);
      this.#open.delete(data.id);
      if ("problem" in data) request?.reject(new ProblemError(toProblem(data.problem)));
      else request?.resolve(data.result as never);
    };
    return { port, end: this.launch(port2) };
  }
}
