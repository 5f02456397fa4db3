// Builds kernels.cpp as wasm, and runs it.
import { run } from "../scripts/lib/shell.mjs";

await run("cmake", ["--build", "--preset", "wasm", "--target", "bench_kernels"], { quiet: true });
await run(process.execPath, ["build/wasm/bench/bench_kernels.cjs"]);
