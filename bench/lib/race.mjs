const ROUNDS = 21;
const CALLS_PER_ROUND = 20;

/** @param {() => unknown} job */
function timeRound(job) {
  const start = performance.now();
  for (let call = 0; call < CALLS_PER_ROUND; call++) job();
  return ((performance.now() - start) * 1000) / CALLS_PER_ROUND;
}

/** @param {number[]} times */
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

/**
 * Times two ways of doing one job in alternating rounds, so that a busy machine slows both alike, and gives each
 * one's median round in microseconds per call. Both are called equally often.
 * @param {() => unknown} ours
 * @param {() => unknown} peer
 */
export function race(ours, peer) {
  const rounds = Array.from({ length: ROUNDS }, () => ({ ours: timeRound(ours), peer: timeRound(peer) }));
  return { ours: median(rounds.map((round) => round.ours)), peer: median(rounds.map((round) => round.peer)) };
}
