import { caughtUp } from "../state/graph";
import { build } from "../state/sandbox";
import { openSketch } from "../state/sketch";

const MOST_MEGABYTES = 512;

/** Starts a sketch from a TensorFlow file. If the file cannot be read, throws why and keeps the present sketch. */
export async function openFile(file: File): Promise<void> {
  if (file.size > MOST_MEGABYTES * 2 ** 20) throw new Error(`The page opens files of up to ${MOST_MEGABYTES} MB.`);
  const source = {
    script: `load(${JSON.stringify(file.name)});\n`,
    files: new Map([[file.name, new Uint8Array(await file.arrayBuffer())]]),
  };
  await build(source);
  openSketch(source);
  await caughtUp();
}
