import { sumBy } from 'es-toolkit';
import * as fc from 'fast-check';
import { openHq } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { dropWriteResponses, RW, discardWrites } from '../support/writes.js';

// SHM 3 drops `uniq_key`, so nothing but the framework keeps a payment single.
const sandbox = useSandbox({ clients: 0, shmVersion: '3.0' });

const CAPS = { HQ_MCP_MAX_OP_AMOUNT: '100', HQ_MCP_MAX_DAILY_AMOUNT: '250', HQ_MCP_MAX_DAILY_USERS: '5' };
const [MINUTE, DAY] = [60_000, 86_400_000];

const FAULTS = {
  none: (hq) => (hq.shm.interceptor = undefined),
  lostAnswer: dropWriteResponses,
  emptySuccess: (hq) => discardWrites(hq, 200),
  refusal: (hq) => discardWrites(hq, 400, '{"error":"no","status":400}'),
  errorAfterWriting: (hq) =>
    hq.shm.interceptSource('PUT /admin/user/payment', (_, pass) =>
      pass().then(() => ({ status: 500, body: '' })),
    ),
};

const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      plan: fc.record({ client: fc.nat(3), amount: fc.integer({ min: -60, max: 120 }) }),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      confirm: fc.array(fc.nat(2), { minLength: 1, maxLength: 5 }),
      fault: fc.constantFrom(...Object.keys(FAULTS)),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({ wait: fc.constantFrom(4 * MINUTE, 11 * MINUTE, DAY / 2, DAY + MINUTE) }),
  },
);

test('whatever is planned, confirmed, left to expire or lost, the caps hold and no plan pays twice', async () => {
  const scenario = new Scenario(sandbox.env);
  let [skipped, paymentsInAll] = [0, 0];
  const realTimers = [
    'nextTick',
    'queueMicrotask',
    'performance',
    'hrtime',
    'setImmediate',
    'clearImmediate',
    'setTimeout',
    'clearTimeout',
    'setInterval',
    'clearInterval',
  ];
  jest.useFakeTimers({ advanceTimers: true, doNotFake: realTimers as any });

  const property = fc.property(fc.array(step, { minLength: 25, maxLength: 35 }), async (steps: any[]) => {
    skipped = 0;
    jest.setSystemTime(jest.getRealSystemTime());
    const hq = await openHq({ ...sandbox.env, ...RW, ...CAPS });
    const clients = await Promise.all([0, 1, 2, 3].map(() => scenario.createClient()));
    const plans: { id: string; at: number }[] = [];
    const paid: { id: string; at: number; amount: number }[] = [];

    for (const { plan, confirm = [], fault = 'none', wait = 0 } of steps) {
      skipped += wait;
      jest.setSystemTime(Date.now() + wait);
      FAULTS[fault](hq);
      const credit = plan && {
        user_id: clients[plan.client].userId,
        kind: 'balance',
        amount: plan.amount,
        comment: 'test',
        allow_duplicate: true,
      };
      const made = credit && (await hq.tryTool('billing_adjust', credit)).structuredContent;
      if (made) plans.unshift({ id: made.plan_id, at: skipped });
      await Promise.all(
        confirm.filter((n) => plans[n]).map((n) => hq.tryTool('ops_confirm', { plan_id: plans[n].id })),
      );
      const rows =
        confirm.length > 0
          ? await scenario.requestShmRows('GET', '/admin/user/pay', {
              query: { filter: { user_id: clients.map(({ userId }) => userId) } },
            })
          : [];
      paid.push(
        ...rows
          .reverse()
          .slice(paid.length)
          .map((row) => ({ id: row.comment.hq_plan.slice(8), at: skipped, amount: Math.abs(row.money) })),
      );
    }
    await hq.close();

    paymentsInAll += paid.length;
    expect(new Set(paid.map(({ id }) => id)).size).toBe(paid.length);
    for (const { id, at, amount } of paid) {
      const lastDay = paid.filter((other) => other.at <= at && at - other.at < DAY);
      expect(at - plans.find((each) => each.id === id)!.at).toBeLessThan(10 * MINUTE);
      expect(amount).toBeLessThanOrEqual(100);
      expect(sumBy(lastDay, (each) => each.amount)).toBeLessThanOrEqual(250);
      expect(lastDay.length).toBeLessThanOrEqual(5);
    }
  });

  await fc.assert(property, { seed: 7, numRuns: 14, endOnFailure: true }).finally(() => jest.useRealTimers());
  expect(paymentsInAll).toBeGreaterThan(20);
}, 180_000);
