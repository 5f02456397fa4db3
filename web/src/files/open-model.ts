// Opens a model's files in the current sketch if they belong to it, and otherwise in a new sketch.

import { batch, signal } from "@preact/signals";
import type { Files } from "../sandbox/protocol";
import { current, sketchOf } from "../state/current";
import { ensureBuilt } from "../state/graph";
import { notify } from "../state/notice";
import { findModels, readModel } from "../state/sandbox";
import { loadedPath } from "../state/sketch";
import { currentId, save, show, showStored } from "../storage/autosave";
import { digestOf } from "../storage/file-store";
import { digestsOf, entries } from "../storage/sketch-store";
import type { IncomingFile } from "./incoming";
import { opening, readAll } from "./reading";

/** While the user is asked which model to open, this holds each model's main file and the callback for the choice. */
export const modelChoice = signal<{ models: string[]; choose(model: string | undefined): void } | null>(null);

async function askWhich(models: string[]): Promise<string | undefined> {
  modelChoice.value?.choose(undefined);
  opening.value = null;
  return new Promise((resolve) => {
    const choose = (model: string | undefined) => {
      modelChoice.value = null;
      resolve(model);
    };
    modelChoice.value = { models, choose };
  });
}

const folderOf = (path: string): string => path.replace(/[^/]*$/, "");
const fileNameOf = (path: string): string => path.slice(folderOf(path).length);

const openBlobs = async (incoming: IncomingFile[]) =>
  new Map(await Promise.all(incoming.map(async ({ path, open }) => [path, await open()] as const)));

const digestsOfFiles = async (files: Files) =>
  new Map(await Promise.all(Array.from(files, async ([path, bytes]) => [path, await digestOf(bytes)] as const)));

function startSketch(contents: Files): void {
  const [main = ""] = contents.keys();
  show(sketchOf(`load(${JSON.stringify(main)});\n`, contents));
}

/**
 * Adds a model's files to the current sketch if its script loads that model, and returns whether it did. Weights that
 * differ from the sketch's own go into a copy of the sketch, so that neither set is lost.
 */
async function addToSketch(contents: Files): Promise<boolean> {
  const state = current.peek();
  const [main = ""] = contents.keys();
  const wanted = loadedPath(state.script.peek());
  if (wanted === undefined || fileNameOf(wanted) !== fileNameOf(main)) return false;
  const moved = new Map(
    Array.from(contents, ([path, bytes]) => [folderOf(wanted) + path.slice(folderOf(main).length), bytes]),
  );
  const [given, had] = [
    await digestsOfFiles(moved),
    new Map([...state.missing.peek(), ...(await digestsOfFiles(state.files.peek()))]),
  ];
  const differs = (path: string) => had.has(path) && had.get(path) !== given.get(path);
  if (differs(wanted) || state !== current.peek()) return false;
  batch(() => {
    if ([...moved.keys()].some(differs)) {
      currentId.value = null;
      notify("These weights are in a copy of your sketch. The one with the earlier weights is under Sketches.");
    }
    state.files.value = new Map([...state.files.peek(), ...moved]);
  });
  return true;
}

/**
 * Reads weights that came without a graph, using the current sketch's model. Returns null if the model uses none of
 * them.
 */
async function readWithOwnModel(incoming: IncomingFile[]): Promise<Files | null> {
  const [files, main] = [current.peek().files.peek(), loadedPath(current.peek().script.peek()) ?? ""];
  const graph = files.get(main);
  if (!graph || !incoming.some(({ path }) => /\.(index|data)$/i.test(path))) return null;
  const placeOf = (name: string) => `${folderOf(main)}${name.startsWith("variables.") ? "variables/" : ""}${name}`;
  const placed = await openBlobs(incoming.map((file) => ({ ...file, path: placeOf(fileNameOf(file.path)) })));
  const contents = await readModel(new Map([[main, new Blob([graph.slice()])], ...placed]), main);
  return contents.size > 1 ? contents : null;
}

/** Opens a model. Returns false if the user was asked to choose among several models and chose none. */
export async function openModel(incoming: IncomingFile[]): Promise<boolean> {
  // Waits for the pending build first, because a build stops any slow request that is ahead of it.
  await ensureBuilt();
  const models = await findModels(incoming.map(({ path }) => path));
  const file = models.length > 1 ? await askWhich(models) : models[0];
  if (models.length > 1 && file === undefined) return false;
  if (file !== undefined) opening.value = { task: `Opening ${file}` };
  const nearby = incoming.filter(({ path }) => path.startsWith(folderOf(file ?? "")));
  await ensureBuilt();
  // If `file` is undefined, the module finds the main file by its contents.
  const contents =
    (file === undefined && (await readWithOwnModel(incoming))) || (await readModel(await openBlobs(nearby), file));
  if (!(await addToSketch(contents))) {
    startSketch(contents);
    save();
  }
  await ensureBuilt();
  return true;
}

/**
 * Opens the files that `gradscope serve` sends with every reload. They reopen the latest sketch that has identical
 * files, or else start a new one.
 */
export async function openServedModel(incoming: IncomingFile[]): Promise<void> {
  const served = await readAll(incoming);
  const digests = [...(await digestsOfFiles(served))];
  const own = entries().filter(({ sketch }) => {
    const stored = sketch && digestsOf(sketch);
    return digests.every(([path, digest]) => stored?.get(path) === digest);
  });
  const { id, sketch } = own.find((entry) => entry.id === currentId.peek()) ?? own[0] ?? {};
  if (id && sketch)
    await showStored(id, {
      ...sketch,
      files: new Map([...sketch.files, ...served]),
      missing: new Map([...digestsOf(sketch)].filter(([path]) => !served.has(path))),
    });
  else startSketch(served);
  await ensureBuilt();
}
