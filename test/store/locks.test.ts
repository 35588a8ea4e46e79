import { setImmediate } from 'node:timers/promises';
import { delay, range } from 'es-toolkit';
import { LockQueue } from '../../src/store/locks/lock-queue.js';
import { LockTimeoutError } from '../../src/store/store-errors.js';
import type { Env } from '../support/hq.js';
import { deleteLocks, describeEachDatabase, holdLocks, openStorage } from './storage.js';

function defineLockTests(createStore: () => Promise<Env>) {
  async function openTwoStores() {
    const env = await createStore();
    return [(await openStorage(env)).store, (await openStorage(env)).store];
  }

  test('locks exclude, in whichever order they are named, and nest', async () => {
    const stores = await openTwoStores();
    let count = 0;
    await Promise.all(
      range(60).map((index) => {
        const store = stores[index % 2];
        return store.runWithLocks(index % 3 ? ['a', 'b'] : ['b', 'a', 'b'], async () => {
          const previousCount = count;
          await store.runWithLocks(['inner'], () => setImmediate());
          count = previousCount + 1;
        });
      }),
    );
    expect(count).toBe(60);
  });

  test('work that fails frees its locks', async () => {
    const [first, second] = await openTwoStores();
    await expect(first.runWithLocks(['a'], () => Promise.reject(new Error('failed')))).rejects.toThrow(
      'failed',
    );
    expect(await (await second.getDatabase()).selectFrom('hq_locks').selectAll().execute()).toEqual([]);
  });

  test('waiters do not delay work under other locks', async () => {
    const [first, second] = await openTwoStores();
    const lockNames = range(25).map((index) => `client:${index}`);
    const releaseLocks = await holdLocks(second, ...lockNames);
    let servedCount = 0;
    const waiters = range(100).map((index) =>
      first.runWithLocks([lockNames[index % 25]], async () => servedCount++),
    );
    await first.assertWritable();
    expect(servedCount).toBe(0);
    await releaseLocks();
    await Promise.all(waiters);
    expect(servedCount).toBe(100);
  });

  test('a holder that has lost its lease commits nothing', async () => {
    const [first, second] = await openTwoStores();
    let hasRun = false;
    const fenced = first.runWithLocks(['client'], async () => {
      await deleteLocks(second);
      await first.runWithLocks(['inner'], () => first.runFencedTransaction(async () => (hasRun = true)));
    });
    await expect(fenced).rejects.toThrow('lock lost');
    expect(hasRun).toBe(false);
  });

  test("a dead holder's locks are freed together, while a live holder keeps its own", async () => {
    const [first, second] = await openTwoStores();
    const database = await first.getDatabase();
    const releaseLive = await holdLocks(first, 'live');
    let hasLiveLock = false;
    const liveWaiter = second.runWithLocks(['live'], async () => (hasLiveLock = true));
    // Freed one after another, these would take longer than the lock timeout.
    const deadNames = ['a', 'b', 'c', 'd'];
    await database
      .insertInto('hq_locks')
      .values(deadNames.map((name, index) => ({ name, lease_id: 'dead', heartbeat: 9 - index })))
      .execute();
    await second.runWithLocks(deadNames, () => delay(500));
    expect(hasLiveLock).toBe(false);
    await releaseLive();
    expect(await liveWaiter).toBe(true);
  });
}

describeEachDatabase('locks', defineLockTests);

test('waiters in one process are served in order, and each asks for the shared lock once', async () => {
  const [queue, finished, events] = [new LockQueue(), Promise.withResolvers<void>(), [] as string[]];
  const waiters = range(20).map((index) =>
    queue.runWithLocks(
      ['a'],
      {
        tryAcquire: async () => Boolean(events.push(`acquire ${index}`)),
        releaseAll: async () => void events.push(`release ${index}`),
      },
      () => finished.promise,
    ),
  );
  await setImmediate();
  expect(events).toEqual(['acquire 0']);
  finished.resolve();
  await Promise.all(waiters);
  expect(events).toEqual(range(20).flatMap((index) => [`acquire ${index}`, `release ${index}`]));
});

test('a wait times out, whether the holder is in this process or another, and leaves the queue usable', async () => {
  const [queue, finished] = [new LockQueue(50), Promise.withResolvers<void>()];
  const runWithLock = (lockName: string, isFree: boolean, work = async () => {}) =>
    queue.runWithLocks([lockName], { tryAcquire: async () => isFree, releaseAll: async () => {} }, work);
  const holding = runWithLock('local', true, () => finished.promise);
  await expect(runWithLock('local', true)).rejects.toBeInstanceOf(LockTimeoutError);
  await expect(runWithLock('remote', false)).rejects.toThrow('Timed out after 50 ms acquiring lock remote');
  finished.resolve();
  await Promise.all([holding, runWithLock('local', true), runWithLock('remote', true)]);
});
