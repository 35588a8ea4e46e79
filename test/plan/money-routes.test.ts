import { NO_EFFECTS } from '../../src/plan/index.js';
import { performAndReadBack } from '../../src/plan/apply/read-back.js';
import { BillingAdjustTool } from '../../src/shm/tools/money/billing-adjust.tool.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox({ clients: 0 });

// No tool drafts a payment without declaring it, so the draft is passed to the framework directly.
test.each([
  { valueMoved: [], outcome: 'not_applied', credit: 0 },
  { valueMoved: [{ amount: 0 }], outcome: 'verified', credit: 10 },
])('a money route with valueMoved=$valueMoved is $outcome', async ({ valueMoved, outcome, credit }) => {
  const hq = await connectHq({ ...sandbox.env, ...RW });
  const user_id = sandbox.cases.healthy.userId;
  const { balance } = sandbox.shm.clients.requireRow(user_id);
  const drafted: any = {
    writer: hq.app.get(BillingAdjustTool),
    draft: { effects: { ...NO_EFFECTS, valueMoved } },
  };
  const change = { user_id, purse: 'balance', amount: 10, note: 'outage' };
  const attempt: any = { planId: crypto.randomUUID(), change, quotaUsage: {} };

  expect((await performAndReadBack(drafted, attempt, 5000)).outcome).toBe(outcome);
  expect(sandbox.shm.clients.requireRow(user_id).balance).toBe(balance + credit);
});
