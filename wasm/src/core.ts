/** Loads the wasm, and turns the failures that it reports into exceptions. */
import createCore, { type CoreModule } from "../generated/core.mjs";
import { RELAXED_MICROKERNEL } from "../generated/embedded.ts";
import type { Native } from "../generated/native.ts";
import { checkOptions, describe } from "./arguments.ts";
import { type ErrorCode, GradscopeError, refuse } from "./errors.ts";
import type { Handle } from "./native.ts";
import { replaceMicrokernel } from "./relaxed-simd.ts";
import { type Binary, createMemory, withSharedMemory } from "./threads/binary.ts";
import { canUseThreads, WorkerPool } from "./threads/pool.ts";

export interface InitOptions {
  /**
   * Large kernels may use up to this many threads; the default is 1. More threads need shared memory, which is set up
   * only if the first call of `init` asks for them.
   */
  threads?: number;
  /** Supplies the bytes of `core.wasm`. By default that file is loaded from beside the module. */
  wasm?: ArrayBuffer | Uint8Array;
}

let loading: Promise<void> | undefined;
let loaded: { module: CoreModule; native: Native; workers: WorkerPool | undefined } | undefined;
let failure: { code: ErrorCode; message: string; node: string } | undefined;

const WASM_HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
/** Maps each feature that the core needs to the sections of a tiny module that is valid only with that feature. */
const FEATURES = {
  "WebAssembly SIMD": [1, 5, 1, 0x60, 0, 1, 0x7b], // The type of a function that returns a v128.
  "WebAssembly exception handling": [1, 4, 1, 0x60, 0, 0, 13, 3, 1, 0, 0], // A tag, and its type.
};

function checkEngine(): void {
  const lacks = ([, sections]: [string, number[]]) => !WebAssembly.validate(Uint8Array.of(...WASM_HEADER, ...sections));
  const missing = typeof WebAssembly === "undefined" ? "WebAssembly" : Object.entries(FEATURES).find(lacks)?.[0];
  if (!missing) return;
  const remedy = "use Node 20, Chrome 110, Firefox 115, Safari 16.4 or later, with it switched on";
  throw new GradscopeError("FAILED_PRECONDITION", `this JavaScript engine lacks ${missing}; ${remedy}`);
}

/** Loads the wasm, unless it is loaded already. Await it before you build or run a graph. */
export async function init(options?: InitOptions): Promise<void> {
  const { threads = 1, wasm } = checkOptions(options, ["threads", "wasm"], "init");
  if (!Number.isInteger(threads) || threads < 1) refuse(`threads must be 1 or more, not ${describe(threads)}`);
  if (!loading) checkEngine();
  loading ??= load(wasm, threads > 1 && canUseThreads()).catch((cause) => {
    loading = undefined;
    const remedy = "keep core.wasm beside the module, or pass its bytes as init({ wasm })";
    throw new GradscopeError("FAILED_PRECONDITION", `cannot load the wasm (${cause}); ${remedy}`, { cause });
  });
  await loading;
  await current().workers?.growTo(threads);
}

/** Instantiates the core. It takes a promise so that Emscripten's loader is set up while the engine still compiles. */
function instantiate(compiled: Promise<WebAssembly.Module>, memory: WebAssembly.Memory): Promise<CoreModule> {
  return new Promise((resolve, reject) => {
    createCore({
      wasmMemory: memory,
      instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) {
        compiled
          .then((code) => WebAssembly.instantiate(code, imports))
          .then(receive)
          .catch(reject);
        return {};
      },
      // Without this Emscripten resolves a URL that it will not use, which a classic worker cannot do.
      locateFile: (name: string) => name,
      printErr: () => {},
      onFailure(code: ErrorCode, message: string, node: string) {
        failure = { code, message, node };
      },
    }).then(resolve, reject);
  });
}

/** Loads the core. Copies in and out of shared memory are slower, so the memory is shared only for threads. */
async function load(given: InitOptions["wasm"], isShared: boolean): Promise<void> {
  const adapt = (bytes: Binary): Binary => (isShared ? withSharedMemory(bytes) : bytes);
  const bytes = given ?? (await readWasm());
  const binary = adapt(ArrayBuffer.isView(bytes) ? (bytes as Binary) : new Uint8Array(bytes));
  const memory = createMemory(isShared);
  const module = await instantiate(WebAssembly.compile(binary), memory);
  const functions = Object.entries(module).filter(([, member]) => typeof member === "function");
  const guarded = functions.map(([name, call]) => [name, throwOnFailure(call as () => unknown)]);
  const native = Object.fromEntries(guarded) as Native;

  const table = module.wasmTable;
  const microkernel = adapt(Uint8Array.from(RELAXED_MICROKERNEL));
  const relaxed = WebAssembly.validate(microkernel) ? new WebAssembly.Module(microkernel) : null;
  if (relaxed) replaceMicrokernel(relaxed, memory, table, native.microkernelIndex());
  loaded = {
    module,
    native,
    workers: isShared ? new WorkerPool({ native, binary, memory, table, relaxed }) : undefined,
  };
}

async function readWasm(): Promise<ArrayBuffer | Uint8Array> {
  const url = new URL("./core.wasm", import.meta.url);
  if (url.protocol === "file:") {
    // The specifier is a variable, so that bundlers for browsers do not try to resolve it.
    const files = "node:fs";
    // Importing it takes Node 22 a tenth of our whole start-up, so that is left to versions without the direct way.
    const { readFileSync } =
      Reflect.get(globalThis, "process").getBuiltinModule?.(files) ??
      (await import(/* @vite-ignore */ /* webpackIgnore: true */ files));
    return readFileSync(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.arrayBuffer();
}

/** Wraps a function of the core so that a failure that it reports through `onFailure` is thrown. */
function throwOnFailure(call: (...args: unknown[]) => unknown) {
  return (...args: unknown[]) => {
    const result = call(...args);
    if (!failure) return result;
    const { code, message, node } = failure;
    failure = undefined;
    throw new GradscopeError(code, message, { node: node || undefined });
  };
}

function current() {
  if (!loaded) throw new GradscopeError("FAILED_PRECONDITION", "the wasm is not loaded; `await init()` first");
  return loaded;
}

export function core(): Native {
  return current().native;
}

/** Returns the wasm's memory. Any call into the core may grow the memory, which replaces this array. */
export function memory(): Uint8Array {
  return current().module.HEAPU8;
}

const finalizer = new FinalizationRegistry<Handle>((handle) => core().release(handle));

/** Owns a graph, session or snapshot in the core, and frees it on `release` or on garbage collection. */
export class OwnedHandle {
  #handle: Handle | undefined;
  readonly #kind: string;

  constructor(kind: "graph" | "session" | "snapshot", handle: Handle) {
    this.#kind = kind;
    this.#handle = handle;
    finalizer.register(this, handle, this);
  }

  get isOpen(): boolean {
    return this.#handle !== undefined;
  }

  get handle(): Handle {
    if (this.#handle !== undefined) return this.#handle;
    throw new GradscopeError("FAILED_PRECONDITION", `this ${this.#kind} has been disposed; make a new one`);
  }

  release(): void {
    if (this.#handle === undefined) return;
    finalizer.unregister(this);
    core().release(this.#handle);
    this.#handle = undefined;
  }
}
