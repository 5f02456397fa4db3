/** Saves results so that a failure leaves every old file as it was. */
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "./failure.ts";
import { causeOf } from "./files.ts";

interface OutputFile {
  path: string;
  bytes: Uint8Array;
}

function writing(path: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    throw new Failure("output", `cannot write ${path}: ${causeOf(error, "its folder does not exist; make it first")}`);
  }
}

/** Writes a temporary file with the permissions of the file that it will replace and, as root, with its owner. */
function writeTempFile(tempPath: string, bytes: Uint8Array, old: fs.Stats | undefined): void {
  const file = fs.openSync(tempPath, "wx", old?.mode);
  try {
    // Unlike writeSync, writeFileSync continues after a short write, so a full disk raises an error.
    fs.writeFileSync(file, bytes);
    if (old && process.getuid?.() === 0) fs.fchownSync(file, old.uid, old.gid);
    if (old) fs.fchmodSync(file, old.mode);
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

/** Writes each file under a temporary name beside its destination, and renames them once all are complete. */
export function writeOutputs(files: readonly OutputFile[]): void {
  const pending: { path: string; tempPath: string; destination: string }[] = [];
  try {
    for (const { path, bytes } of files) {
      writing(path, () => {
        const old = fs.statSync(path, { throwIfNoEntry: false });
        // A pipe or a device is written to, never replaced.
        if (old && !old.isFile()) return fs.writeFileSync(path, bytes);
        if (old) fs.accessSync(path, fs.constants.W_OK);
        const destination = old ? fs.realpathSync(path) : path;
        const tempPath = join(dirname(destination), `.gradscope-${randomUUID()}`);
        pending.push({ path, tempPath, destination });
        writeTempFile(tempPath, bytes, old);
      });
    }
    for (const { path, tempPath, destination } of pending) writing(path, () => fs.renameSync(tempPath, destination));
  } finally {
    for (const { tempPath } of pending) if (fs.existsSync(tempPath)) fs.rmSync(tempPath);
  }
}
