export async function measureTime(work) {
  const started = performance.now();
  const value = await work();
  return { ms: performance.now() - started, value };
}

export async function runRepeatedly(times, work) {
  const results = [];
  for (let round = 0; round < times; round++) results.push(await work(round));
  return results;
}

/** Runs each contender once per round, in alternating order, so that drift and warm caches favour none. */
export async function runInterleaved(rounds, contenders) {
  const entries = Object.entries(contenders);
  const results = Object.fromEntries(entries.map(([name]) => [name, []]));
  await runRepeatedly(rounds, async (round) => {
    for (const [name, work] of round % 2 ? entries.toReversed() : entries)
      results[name].push(await work(round));
  });
  return results;
}

/** With a shorter delay, concurrent requests can appear sequential. */
export const STEP_DELAY_MS = 25;

/** Returns the length of the longest chain of non-overlapping requests. */
export function countSequentialSteps(requests) {
  let [steps, lastEnd] = [0, -Infinity];
  for (const { start, end } of requests.toSorted((a, b) => a.end - b.end)) {
    if (start >= lastEnd) [steps, lastEnd] = [steps + 1, end];
  }
  return steps;
}

export function getPeakConcurrency(requests) {
  const countRunning = (time) => requests.filter(({ start, end }) => start <= time && time < end).length;
  return Math.max(0, ...requests.map(({ start }) => countRunning(start)));
}

/** A large page of an SHM list that is not filtered by client. */
export function isShmScan({ system, url }) {
  const query = new URL(url, 'http://shm').searchParams;
  return system === 'shm' && Number(query.get('limit')) > 100 && !query.has('user_id');
}
