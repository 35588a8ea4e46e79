import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { omit } from 'es-toolkit';
import { createApplicationContext } from '../../src/cli/application-context.js';
import { WarmUpTask } from '../../src/read-model/sync/warm-up.task.js';
import { StorageProvider } from '../../src/read-model/storage/storage-provider.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { Settings } from '../../src/settings/settings.js';
import { ReadContext } from '../../src/toolkit/read-context.js';
import { createStateDirectory, describeEachDatabase } from '../store/storage.js';
import { FAULTS } from '../support/faults.js';
import { connectHq, type Env, type Hq, registerCleanup } from '../support/hq.js';
import { getTableStatus, readTables } from '../support/read-model.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { UpstreamTimeoutController } from '../support/upstream-timeouts.js';
import { waitUntil } from '../support/wait-until.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

const PAYMENTS = 'GET /admin/user/pay';
const ONLY_PAYMENTS = { tables: ['payments'] } as const;

/** Its payments take three requests. */
const sandbox = useSandbox({ clients: 1600 });

/** Another process of the same installation. */
async function openSibling(hq: Hq, env: Env = {}) {
  const app = await createApplicationContext(Settings.parseEnvironment({ ...hq.env, ...env }));
  return registerCleanup({ app, close: () => app.close() });
}

function listPageRequests(hq: Hq) {
  return hq.shm.listRequests(PAYMENTS).filter(({ query }) => query.get('sort_direction') === 'asc');
}

/** Holds back every page of payments but the first, until the returned function is called. */
function holdLaterPages(hq: Hq) {
  const { promise, resolve } = Promise.withResolvers<void>();
  hq.shm.interceptSource(PAYMENTS, ({ query }, forward) =>
    /between":\[(?!1,)/.test(query.get('filter')!) ? promise.then(forward) : forward(),
  );
  return resolve;
}

async function makeOlder(hq: Hq, ageMs: number) {
  const storage = await hq.app.get(StorageProvider).getStorage();
  await storage.updateState('payments', ({ loaded }: any) => {
    loaded.finishedAt -= ageMs;
    loaded.lastPass.startedAt -= ageMs;
    return { loaded };
  });
}

describeEachDatabase('the read model', (createStore) => {
  test('is loaded once for concurrent callers in two processes, and then answers without a request', async () => {
    const hq = await connectHq({ ...sandbox.env, ...(await createStore()) });
    const callers = [hq, hq, await openSibling(hq)];
    const results = await Promise.all(callers.map((caller) => readTables(caller)));
    const filters = listPageRequests(hq).map(({ query }) => query.get('filter'));
    expect([filters.length > 1, new Set(filters).size]).toEqual([true, filters.length]);
    expect(new Set(results.map((result) => JSON.stringify(result))).size).toBe(1);
    expect(results[0].payments).toHaveLength(sandbox.shm.payments.listRows().length);

    const requestCount = hq.listRequests().length;
    expect((await readTables(hq, ONLY_PAYMENTS)).payments).toHaveLength(results[0].payments.length);
    expect(hq.listRequests()).toHaveLength(requestCount);
  });

  test("shows the caller's own writes to both systems without a pass", async () => {
    const { env, cases } = registerCleanup(await startSandbox({ clients: 0 }));
    const hq = await connectHq({ ...env, ...UNATTENDED, ...(await createStore()) });
    const { userId, panelUserId } = cases.healthy;
    const before = await readTables(hq);
    await applyWrite(hq, 'billing_adjust', {
      user_id: userId,
      kind: 'balance',
      amount: 7,
      comment: 'Goodwill',
    });
    await applyWrite(hq, 'subscription_ops', { user_id: panelUserId, action: 'disable' });

    const after = await readTables(await openSibling(hq));
    const getBalance = ({ clients }) => clients.find(({ user_id }) => user_id === userId).balance_cents;
    expect([after.as_of, getBalance(after) - getBalance(before)]).toEqual([before.as_of, 700]);
    expect(after.accounts.find(({ id }) => id === panelUserId).status).toBe('DISABLED');
    expect(omit(after, ['as_of'])).toEqual(omit(await readTables(hq, { fresh: true }), ['as_of']));
  });

  test('never answers from the rows of another installation', async () => {
    const store = await createStore();
    const other = registerCleanup(await startSandbox({ clients: 0 }));
    const [first, second] = [
      await connectHq({ ...sandbox.env, ...store }),
      await connectHq({ ...other.env, ...store }),
    ];
    for (const [hq, { shm }] of [
      [first, sandbox],
      [second, other],
      [first, sandbox],
    ] as const)
      expect((await readTables(hq, ONLY_PAYMENTS)).payments).toHaveLength(shm.payments.listRows().length);
  });
});

test('a call that cannot wait says how far the load is, and the load goes on without it', async () => {
  const hq = await connectHq(sandbox.env);
  const release = holdLaterPages(hq);
  await readTables(hq, { ...ONLY_PAYMENTS, timeoutMs: 1 }).catch(() => {});
  await waitUntil(() => listPageRequests(hq).length === 3);

  const context = new ReadContext();
  await expect(readTables(hq, { ...ONLY_PAYMENTS, timeoutMs: 1, context })).rejects.toThrow(
    /payments \d+ of \d+ rows/,
  );
  expect(context.warnings).toMatchObject([
    { code: 'read_model_loading', remedy: expect.stringContaining('Call again') },
  ]);
  release();
  await waitUntil(async () => (await getTableStatus(hq, 'payments')).isComplete);
});

test('the next process resumes a load that an exit interrupted', async () => {
  const hq = await connectHq(sandbox.env);
  const release = holdLaterPages(hq);
  const exiting = await openSibling(hq);
  await readTables(exiting, { ...ONLY_PAYMENTS, timeoutMs: 1 }).catch(() => {});
  await waitUntil(() => listPageRequests(hq).length === 3);
  await exiting.close();
  release();

  expect((await readTables(hq, ONLY_PAYMENTS)).payments).toHaveLength(sandbox.shm.payments.listRows().length);
  expect(listPageRequests(hq).filter(({ query }) => query.get('filter')!.includes('[1,'))).toHaveLength(1);
});

test('a resumed first load shows a write to the rows that it had already read', async () => {
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
  const options = { tables: ['accounts'] } as const;
  await expect(readTables(hq, { ...options, rowLimit: 1 })).rejects.toThrow('accounts 1000 of');
  const { id } = (
    await new Scenario(sandbox.env).requestPanelData('GET', 'users/stream?size=1&status=ACTIVE')
  ).users[0];
  await applyWrite(hq, 'subscription_ops', { user_id: id, action: 'disable' });
  expect((await readTables(hq, options)).accounts.find((row) => row.id === id).status).toBe('DISABLED');
});

test('a load goes on after a timeout while it advances, and stops when it does not', async () => {
  using timeouts = new UpstreamTimeoutController();
  const hq = await connectHq({ ...sandbox.env, ...timeouts.env });
  let remainingHangCount = 1;
  hq.shm.interceptSource(PAYMENTS, (request, forward) =>
    /between":\[(?!1,)/.test(request.query.get('filter')!) && remainingHangCount-- > 0
      ? timeouts.hangRequest(request, forward)
      : forward(),
  );
  expect((await readTables(hq, ONLY_PAYMENTS)).payments).toHaveLength(sandbox.shm.payments.listRows().length);
  remainingHangCount = Infinity;
  await expect(readTables(hq, { ...ONLY_PAYMENTS, fresh: true })).rejects.toThrow('timeout');
});

test('a table that only the monitor polls is reloaded less often if its load is slow', async () => {
  const hq = await connectHq(sandbox.env);
  const options = { tables: ['services'], isPolling: true } as const;
  await readTables(hq, options);
  const storage = await hq.app.get(StorageProvider).getStorage();
  const countRequestsAtAge = async (ageMs: number, isPolling = true) => {
    await storage.updateState('services', ({ loaded }: any) => {
      loaded.finishedAt = loaded.lastPass.updatedAt = Date.now() - ageMs;
      loaded.lastPass.startedAt = loaded.finishedAt - 45_000;
      return { loaded };
    });
    hq.shm.requests.length = 0;
    await hq.app.get(WarmUpTask).refreshUsedTables();
    await readTables(hq, { ...options, isPolling });
    return hq.shm.requests.length;
  };
  expect(await countRequestsAtAge(25 * 60_000)).toBe(0);
  expect(await countRequestsAtAge(35 * 60_000)).toBeGreaterThan(0);
  expect(await countRequestsAtAge(25 * 60_000, false)).toBeGreaterThan(0);
});

test('a failed refresh gives no answer, although older rows are stored', async () => {
  const hq = await connectHq(sandbox.env);
  await readTables(hq, ONLY_PAYMENTS);
  hq.shm.interceptSource(PAYMENTS, FAULTS['empty page']);
  await expect(readTables(hq, { ...ONLY_PAYMENTS, fresh: true })).rejects.toThrow(PAYMENTS);
  await expect(readTables(hq, ONLY_PAYMENTS)).rejects.toThrow(PAYMENTS);
  hq.shm.interceptor = undefined;
  expect((await readTables(hq, ONLY_PAYMENTS)).payments).toHaveLength(sandbox.shm.payments.listRows().length);
});

test('finds a deleted payment after the maximum age, and an edited one after six hours', async () => {
  const hq = await connectHq(sandbox.env);
  const { payments } = await readTables(hq, ONLY_PAYMENTS);
  const [deleted, edited] = [sandbox.shm.payments.listRows()[5], sandbox.shm.payments.listRows().at(-5)!];
  sandbox.shm.payments.removeRow(deleted);
  sandbox.shm.payments.updateRow(edited, { money: 12_345 });
  await new Scenario(sandbox.env).addPayment({ userId: edited.user_id, login: '' }, 3);
  const readChanges = async () => {
    const rows = new Map((await readTables(hq, ONLY_PAYMENTS)).payments.map((row) => [row.id, row]));
    return {
      deleted: !rows.has(deleted.id),
      added: [...rows.keys()].at(-1) > payments.at(-1).id,
      edited: rows.get(edited.id).money_cents === 1_234_500,
    };
  };

  expect(await readChanges()).toEqual({ deleted: false, added: false, edited: false });
  await makeOlder(hq, 15 * 60_000 + 1);
  expect(await readChanges()).toEqual({ deleted: true, added: true, edited: false });
  await makeOlder(hq, 6 * 3_600_000);
  expect(await readChanges()).toEqual({ deleted: true, added: true, edited: true });
});

test('warming refreshes only the tables in use, before they expire, with one request at a time', async () => {
  const hq = await connectHq(sandbox.env);
  const task = hq.app.get(WarmUpTask);
  await task.refreshUsedTables();
  expect(hq.listRequests()).toEqual([]);

  const { as_of } = await readTables(hq, ONLY_PAYMENTS);
  await makeOlder(hq, 7 * 3_600_000);
  hq.shm.requests.length = hq.shm.maxConcurrency = 0;
  await task.refreshUsedTables();
  const requests = hq.listRequests().map(({ source }) => source);
  expect([new Set(requests), hq.shm.maxConcurrency]).toEqual([new Set([PAYMENTS]), 1]);
  expect([(await readTables(hq, ONLY_PAYMENTS)).as_of > as_of, hq.listRequests().length]).toEqual([
    true,
    requests.length,
  ]);
});

test('works with the panel alone, whose accounts are then linked to nothing', async () => {
  const { REMNA_BASE_URL, REMNA_API_TOKEN } = sandbox.env;
  const hq = await connectHq({ REMNA_BASE_URL, REMNA_API_TOKEN });
  const { accounts } = await readTables(hq, { tables: ['accounts'] });
  expect([accounts.length > 1000, accounts.filter(({ name_prefix }) => name_prefix !== null)]).toEqual([
    true,
    [],
  ]);
  await expect(readTables(hq, ONLY_PAYMENTS)).rejects.toThrow('requires shm');
});

test('is kept in memory when the state directory cannot be written', async () => {
  const path = join(createStateDirectory().HQ_MCP_STATE_DIR, 'file');
  writeFileSync(path, '');
  const hq = await connectHq({ ...sandbox.env, HQ_MCP_STATE_DIR: path });
  expect([
    (await readTables(hq, { tables: ['tariffs'] })).tariffs.length,
    existsSync(join(path, 'read-model')),
  ]).toEqual([7, false]);
});
