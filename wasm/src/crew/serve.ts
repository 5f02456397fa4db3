/** What a worker is sent. `control` holds a State, the sizes of the two factors, and the kernel's arguments. */
export interface Orders {
  kernel: WebAssembly.Module;
  control: Int32Array;
  floats: Float32Array;
}

export const State = { idle: 0, working: 1, failed: 2 } as const;

interface Kernel {
  memory: WebAssembly.Memory;
  _initialize(): void;
  allocate(count: number): number;
  multiply(...args: number[]): void;
}

/** The whole life of a worker. The build turns this file into the text that the worker is started with. */
export function serve({ kernel, control, floats }: Orders, ready: () => void): void {
  const imports = { wasi_snapshot_preview1: { proc_exit: () => {} } };
  const wasm = new WebAssembly.Instance(kernel, imports).exports as unknown as Kernel;
  wasm._initialize();
  const start = wasm.allocate(floats.length);
  const own = new Float32Array(wasm.memory.buffer, start, floats.length);
  const at = (position: number): number => start + position * own.BYTES_PER_ELEMENT;
  ready();
  try {
    for (;;) {
      while (Atomics.load(control, 0) !== State.working) Atomics.wait(control, 0, State.idle);
      const [, endOfA, endOfB, end, ...sizes] = control;
      own.set(floats.subarray(0, endOfB));
      wasm.multiply(at(0), at(endOfA), at(endOfB), ...sizes);
      floats.set(own.subarray(endOfB, end));
      Atomics.store(control, 0, State.idle);
      Atomics.notify(control, 0);
    }
  } finally {
    Atomics.store(control, 0, State.failed);
    Atomics.notify(control, 0);
  }
}
