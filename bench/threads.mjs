// What a second thread gains on large products. Each count runs in processes of its own, in turn.
import { init } from "gradscope";
import { loadEngine } from "./lib/engines.mjs";
import { inOwnProcess, ownJob } from "./lib/isolate.mjs";
import { median, race } from "./lib/race.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";
import { inputs } from "./lib/workloads.mjs";

const TURNS = 3;

if (ownJob) {
  await init({ threads: ownJob.threads });
  const { step } = (await loadEngine("gradscope")).matmul(inputs.matmul(ownJob.size));
  console.log(median((await race([step]))[0]));
} else {
  printHead(["Workload"], ["1 thread, ms", "2 threads, ms", "Speed-up"]);
  for (const size of [512, 1024]) {
    const turns = Array.from({ length: TURNS }, () =>
      [1, 2].map((threads) => inOwnProcess(import.meta.url, { threads, size })),
    );
    const [one, two] = [0, 1].map((i) => median(turns.map((times) => times[i])));
    printRow([`Matmul ${size}³`, rounded(one), rounded(two), `${rounded(one / two)}×`]);
  }
}
