// gradscope beside the other ways to do this in WebAssembly, on one thread. Arguments pick workloads by title.
import { ENGINES, loadEngine } from "./lib/engines.mjs";
import { median, race, speedUp } from "./lib/race.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";
import { inputs, WORKLOADS } from "./lib/workloads.mjs";

const STEPS_COMPARED = 3;

/**
 * What a fresh job gives in its first steps, and what it has changed by then.
 * @param {import("./lib/workloads.mjs").Job} job
 */
async function firstResults(job) {
  const results = [];
  for (let i = 0; i < STEPS_COMPARED; i++) results.push(await job.step());
  return /** @type {Float32Array[]} */ ([...results, job.state?.()].filter(Boolean));
}

/**
 * @param {Float32Array} ours
 * @param {Float32Array} theirs
 */
const agree = (ours, theirs) =>
  ours.length === theirs.length &&
  ours.every((value, i) => Math.abs(value - theirs[i]) <= 2e-4 * (1 + Math.abs(value)));

const engines = await Promise.all(ENGINES.map(loadEngine));
const chosen = WORKLOADS.filter(({ title }) => new RegExp(process.argv[2] ?? "", "i").test(title));

printHead(["Workload, ms per step"], [...ENGINES, "Speed-up"]);
for (const { title, kind, size = 0 } of chosen) {
  const given = inputs[kind](size);
  const entrants = ENGINES.filter((_, i) => engines[i][kind]);
  const jobs = [];
  let expected;
  for (const name of entrants) {
    const job = await engines[ENGINES.indexOf(name)][kind](given);
    const results = await firstResults(job);
    expected ??= results;
    if (!expected.every((ours, i) => agree(ours, results[i]))) throw new Error(`${title}: ${name} computes otherwise`);
    jobs.push(job);
  }
  const times = await race(jobs.map(({ step }) => step));
  for (const job of jobs) await job.dispose?.();
  const cells = ENGINES.map((name) => (entrants.includes(name) ? rounded(median(times[entrants.indexOf(name)])) : ""));
  const [ours, ...peers] = times;
  printRow([title, ...cells, `${rounded(Math.min(...peers.map((theirs) => speedUp(ours, theirs))))}×`]);
}
