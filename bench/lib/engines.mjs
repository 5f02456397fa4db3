/** The files in bench/engines/. Each has a function for every kind of workload that it can do. */
export const ENGINES = ["gradscope", "tfjs", "jax-js", "onnx-runtime"];

/** @param {string} name */
export async function loadEngine(name) {
  const engine = await import(`../engines/${name}.mjs`);
  await engine.start();
  return engine;
}
