// Measurements that need a process of their own: peak memory, and start-up.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** The arguments of `inOwnProcess`, if this is that process. */
export const ownJob = process.argv[2] === "--job" ? JSON.parse(process.argv[3]) : undefined;

/**
 * Runs a script again with `ownJob` set, and gives the last line that it prints, as JSON.
 * @param {string} script its `import.meta.url`
 * @param {unknown} job
 */
export function inOwnProcess(script, job) {
  const printed = execFileSync(process.execPath, [fileURLToPath(script), "--job", JSON.stringify(job)]);
  return JSON.parse(printed.toString().trim().split("\n").at(-1) ?? "");
}

/** The most memory that this process has had, in MB. */
export const peakMegabytes = () => (process.resourceUsage().maxRSS * 1024) / 1e6;

/** @param {() => unknown} job */
export function milliseconds(job) {
  const start = performance.now();
  job();
  return performance.now() - start;
}
