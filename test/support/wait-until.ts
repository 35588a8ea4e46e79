import { setTimeout } from 'node:timers/promises';

const TIMEOUT_MS = 45_000;

export async function waitUntil<T>(
  check: () => T | Promise<T>,
  describeCondition = () => check.toString(),
): Promise<T> {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await setTimeout(20)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Timed out after ${TIMEOUT_MS} ms waiting for ${describeCondition()}`);
}
