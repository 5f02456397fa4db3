/**
 * Each engine's file has a function for every kind of workload that it can do. Ours stands outside the peers' package, so
 * that it can import gradscope by name, as a user's program does.
 * @type {Record<string, string>}
 */
const FILES = {
  gradscope: "./gradscope.mjs",
  tfjs: "../engines/tfjs.mjs",
  "jax-js": "../engines/jax-js.mjs",
  "onnx-runtime": "../engines/onnx-runtime.mjs",
};
export const ENGINES = Object.keys(FILES);

/** @param {string} name */
export async function loadEngine(name) {
  const engine = await import(FILES[name]);
  await engine.start();
  return engine;
}
