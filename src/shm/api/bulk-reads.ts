import { mapAsync } from 'es-toolkit';
import { splitIntoUrlBatches } from '../../upstream/page.js';
import type { IdScan } from './id-scan.js';

/** A report shares SHM's few workers with customers. */
export const READ_CONCURRENCY = 2;

/** Two lists of this many ids fit in one URL. */
export const SERVICE_BATCH_SIZE = 200;

/** Returns every row of `scan`, or throws. The call's deadline bounds it. */
export async function readAllRows<Row>(scan: IdScan<Row>): Promise<Row[]> {
  const pages: Row[][] = [];
  await scan.resumeScan(await scan.startScan(), (rows) => pages.push(rows) > 0, READ_CONCURRENCY);
  return pages.flat();
}

export async function readInBatches<Row>(
  ids: Iterable<number>,
  read: (batch: number[]) => Promise<Row[]>,
  concurrency = READ_CONCURRENCY,
): Promise<Row[]> {
  return (await mapAsync(splitIntoUrlBatches(ids), read, { concurrency })).flat();
}
