/**
 * Relaxed SIMD has a fused multiply-add, but an engine without it refuses a whole module that uses it. So the
 * microkernel is built a second time, as a tiny module that takes the place of the core's own where it can.
 */

export function replaceMicrokernel(
  relaxed: WebAssembly.Module,
  memory: WebAssembly.Memory,
  table: WebAssembly.Table,
  index: number,
): void {
  table.set(index, new WebAssembly.Instance(relaxed, { env: { memory } }).exports.microkernel);
}
