// Start-up time and peak memory beside the peers, each in fresh processes that take turns.
import { ENGINES, loadEngine } from "./lib/engines.mjs";
import { inOwnProcess, ownJob, peakMegabytes } from "./lib/isolate.mjs";
import { median } from "./lib/race.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";
import { inputs } from "./lib/workloads.mjs";

const ROUNDS = 11;

/** @type {{ title: string, kind: "scalar" | "mlp" | "chain", steps: number, figure: string }[]} */
const MEASURES = [
  { title: "From import to a first gradient, ms", kind: "scalar", steps: 1, figure: "milliseconds" },
  { title: "MLP: peak memory, MB", kind: "mlp", steps: 50, figure: "megabytes" },
  { title: "Elementwise: peak memory, MB", kind: "chain", steps: 10, figure: "megabytes" },
];

if (ownJob) {
  const { kind, steps } = MEASURES[ownJob.measure];
  const given = inputs[kind]();
  const [start, before] = [performance.now(), peakMegabytes()];
  const job = await (await loadEngine(ownJob.engine))[kind]?.(given);
  for (let step = 0; job && step < steps; step++) await job.step();
  console.log(
    JSON.stringify(job ? { milliseconds: performance.now() - start, megabytes: peakMegabytes() - before } : {}),
  );
} else {
  printHead([""], [...ENGINES, "Ours ÷ the best"]);
  for (const [measure, { title, figure }] of MEASURES.entries()) {
    const rounds = Array.from({ length: ROUNDS }, () =>
      ENGINES.map((engine) => inOwnProcess(import.meta.url, { engine, measure })[figure]),
    );
    const figures = ENGINES.map((_, i) => median(rounds.map((round) => round[i])));
    const ratio = median(rounds.map(([ours, ...peers]) => ours / Math.min(...peers.filter(Boolean))));
    printRow([title, ...[...figures, ratio].map((each) => (each ? rounded(each) : ""))]);
  }
}
