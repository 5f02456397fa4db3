import { caughtUp, scriptProblem } from "../state/graph";
import { notify } from "../state/notice";
import { build } from "../state/sandbox";
import { files, type Sketch, script, sketchOf } from "../state/sketch";
import { save, show } from "../storage/autosave";
import { readSketch, unixLines } from "../storage/format";

const MOST_MEGABYTES = 512;

async function toSketch(file: File): Promise<Sketch> {
  if (/\.json$/i.test(file.name)) return readSketch(await file.text());
  if (/\.m?js$/i.test(file.name)) return sketchOf(unixLines(await file.text()));
  const sketch = sketchOf(`load(${JSON.stringify(file.name)});\n`, new Map([[file.name, await bytesOf(file)]]));
  await build(sketch);
  return sketch;
}

const bytesOf = async (file: File) => new Uint8Array(await file.arrayBuffer());

const isAwaited = ({ name }: File) => scriptProblem.value && !files.value.has(name) && script.value.includes(name);

/** Opens a sketch, a script or a TensorFlow file. If it cannot be read, throws why and keeps the present sketch. */
export async function openFile(file: File): Promise<void> {
  if (file.size > MOST_MEGABYTES * 2 ** 20) throw new Error(`The page opens files of up to ${MOST_MEGABYTES} MB.`);
  notify(null);
  if (isAwaited(file)) {
    files.value = new Map(files.value).set(file.name, await bytesOf(file));
  } else {
    show(await toSketch(file));
    save();
  }
  await caughtUp();
}
