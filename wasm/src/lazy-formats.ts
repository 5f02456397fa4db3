/**
 * Setting up the file formats takes longer than all the rest of the module, so it waits until one is used. The bundler
 * keeps a module that is loaded with `require` in the same file, but runs it only at the first call.
 */
import type * as Formats from "./file-formats.ts";

declare function require(path: "./file-formats.ts"): typeof Formats;

function deferred<Name extends keyof typeof Formats>(name: Name): (typeof Formats)[Name] {
  return ((...args: unknown[]) =>
    Reflect.apply(require("./file-formats.ts")[name], undefined, args)) as (typeof Formats)[Name];
}

export const locateModel: typeof Formats.locateModel = deferred("locateModel");
export const readGraph: typeof Formats.readGraph = deferred("readGraph");
export const writeGraph: typeof Formats.writeGraph = deferred("writeGraph");
export const openModel: typeof Formats.openModel = deferred("openModel");
export const listOnnxOps: typeof Formats.listOnnxOps = deferred("listOnnxOps");
export const writeOnnx: typeof Formats.writeOnnx = deferred("writeOnnx");
export const readTensor: typeof Formats.readTensor = deferred("readTensor");
export const writeTensor: typeof Formats.writeTensor = deferred("writeTensor");
