import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const FIRST_COLLECTION_DELAY_MS = 1000;

/**
 * V8 sizes its heap by the machine's memory, so on a large machine a scan's garbage doubles the RSS before the first
 * collection. Call this after start-up, which is faster with the default heap growth.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=30');
  setFlagsFromString('--semi-space-growth-factor=1');
}

/**
 * For a long-lived process. V8 applies the growth limit only from the first full collection, which it would
 * otherwise start with about 70 MB more RSS. The delay keeps that collection out of the start-up.
 */
export function limitServerHeapGrowth(): void {
  limitHeapGrowth();
  setTimeout(collectGarbage, FIRST_COLLECTION_DELAY_MS).unref();
}

function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
}
