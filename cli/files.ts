import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import type { TensorFormat } from "gradscope";
import { Failure } from "./failure.ts";

const CAUSES: Record<string, string | undefined> = {
  EACCES: "permission is denied",
  EDQUOT: "the disk quota is used up",
  EFBIG: "it would pass the limit on the size of a file",
  EISDIR: "it is a folder; name a file",
  ENOSPC: "the disk is full",
  ENOTDIR: "a part of the path is a file, not a folder",
  EROFS: "the disk is read-only",
};

export function causeOf(error: unknown, ifMissing: string): string {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return code === "ENOENT" ? ifMissing : (CAUSES[code] ?? message);
}

export function readInput(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Failure("input", `cannot read ${path}: ${causeOf(error, "there is no such file; check the path")}`);
  }
}

/** Returns undefined on any error, because the code that reads or writes the path reports the cause later. */
function statIfPossible(path: string) {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

export const isFolder = (path: string): boolean => statIfPossible(path)?.isDirectory() ?? false;

/** A search enters at most this many folders, so that it stays quick in a large tree. */
const MAX_FOLDERS = 500;

/** Treats a folder that cannot be listed as empty, because a file in it that the user named may still be readable. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Lists the files under `top`, breadth first and at most `levels` deep. Hidden folders are skipped. */
export function listFiles(top: string, levels: number): string[] {
  const files: string[] = [];
  const folders = [{ folder: top, level: 1 }];
  for (const { folder, level } of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      const isSubfolder = entry.isSymbolicLink() ? isFolder(path) : entry.isDirectory();
      const mayEnter = level < levels && folders.length < MAX_FOLDERS && !entry.name.startsWith(".");
      if (!isSubfolder) files.push(path);
      else if (mayEnter) folders.push({ folder: path, level: level + 1 });
    }
  }
  return files;
}

export function isSameFile(first: string, second: string): boolean {
  const [a, b] = [first, second].map(statIfPossible);
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}

export const extensionOf = (path: string): string => extname(path).slice(1).toLowerCase();

const TENSOR_FORMATS: readonly TensorFormat[] = ["npy", "csv", "json"];

export const tensorFormatOf = (path: string): TensorFormat | undefined =>
  TENSOR_FORMATS.find((format) => format === extensionOf(path));
