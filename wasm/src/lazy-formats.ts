/**
 * Setting up the file formats takes longer than all the rest of the module, so it waits until one is used. In the build
 * for Node they are a file of their own, which `require` reads then. The other build has them in the same file, and runs
 * them at the first `require`.
 */
import type * as Formats from "./file-formats.ts";

declare function require(path: "./file-formats.js"): typeof Formats;

function deferred<Name extends keyof typeof Formats>(name: Name): (typeof Formats)[Name] {
  return ((...args: unknown[]) =>
    Reflect.apply(require("./file-formats.js")[name], undefined, args)) as (typeof Formats)[Name];
}

export const locateModel: typeof Formats.locateModel = deferred("locateModel");
export const readGraph: typeof Formats.readGraph = deferred("readGraph");
export const writeGraph: typeof Formats.writeGraph = deferred("writeGraph");
export const openModel: typeof Formats.openModel = deferred("openModel");
export const listOnnxOps: typeof Formats.listOnnxOps = deferred("listOnnxOps");
export const writeOnnx: typeof Formats.writeOnnx = deferred("writeOnnx");
export const readTensor: typeof Formats.readTensor = deferred("readTensor");
export const writeTensor: typeof Formats.writeTensor = deferred("writeTensor");
