/**
 * @param {() => unknown} step
 * @param {number} calls
 */
async function timeRound(step, calls) {
  const start = performance.now();
  for (let call = 0; call < calls; call++) {
    const result = step();
    if (result instanceof Promise) await result;
  }
  return (performance.now() - start) / calls;
}

/**
 * Warms a job up, and finds how many calls fill a round.
 * @param {() => unknown} step
 * @param {number} milliseconds
 */
async function callsPerRound(step, milliseconds) {
  let calls = 1;
  while ((await timeRound(step, calls)) * calls < milliseconds) calls *= 2;
  return calls;
}

/** @param {number[]} numbers */
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/**
 * Times ways of doing one job in alternating rounds, so that a busy machine slows them alike, and gives each one's
 * rounds in milliseconds per call.
 * @param {(() => unknown)[]} steps
 */
export async function race(steps, { rounds = 31, millisecondsPerRound = 40 } = {}) {
  const entrants = [];
  for (const step of steps)
    entrants.push({
      step,
      calls: await callsPerRound(step, millisecondsPerRound),
      times: /** @type {number[]} */ ([]),
    });
  for (let round = 0; round < rounds; round++) {
    for (const { step, calls, times } of entrants) times.push(await timeRound(step, calls));
  }
  return entrants.map(({ times }) => times);
}

/**
 * Compares round with round, since a shared machine's speed drifts during a race.
 * @param {number[]} ours
 * @param {number[]} theirs
 */
export const speedUp = (ours, theirs) => median(ours.map((time, round) => theirs[round] / time));
