import { countBy, limitAsync, range } from 'es-toolkit';
import { openBillingSystems, testWithTables } from '../support/differential/billing-systems.js';
import { CHECKS } from '../support/differential/checks.js';
import { Situation } from '../support/differential/situations.js';
import { connectHq } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { isLive } from '../support/systems.js';
import { UNATTENDED } from '../support/writes.js';

const { HQ_TEST_SEED = '1', HQ_TEST_SITUATIONS } = process.env;
const BATCH_SIZE = Number(HQ_TEST_SITUATIONS ?? (isLive ? 156 : 39));
const BATCHES = isLive ? ['Simpler', 'Simpler', 'Simpler', 'Honest'] : ['Simpler', 'Honest'];
const CHECK_SEQUENCE = [...Object.keys(CHECKS), 'payment', 'diagnosis', 'renewal', 'change'];

testWithTables.each(BATCHES.map((billingType, index) => [index + 1, billingType] as const))(
  'batch %i: SHM does what was predicted in random situations, with billing type %s',
  async (batch, billingType) => {
    const { env, tables } = await openBillingSystems();
    await tables.setBillingType(billingType);
    const hq = await connectHq({ ...env, ...UNATTENDED, MAX_OUTPUT_BYTES: '1000000' });
    const scenario = new Scenario(env);

    const cases = await Promise.all(
      range(BATCH_SIZE).map(async (index) => {
        const name = CHECK_SEQUENCE[index % CHECK_SEQUENCE.length];
        const situation = new Situation(`${HQ_TEST_SEED}.${batch}.${index}`, tables);
        const insertOtherServices = async () => {
          for (const _ of range(situation.pickValue([0, 0, 1])))
            await situation.insertService([
              'running',
              'lapsed',
              'blocked',
              'ordered',
              name === 'renewal' ? 'expiring' : 'stopped',
            ]);
        };
        await situation.insertClient();
        await insertOtherServices();
        const userServiceId = await situation.insertService(CHECKS[name].states);
        await insertOtherServices();
        return { name, situation, userServiceId, before: await situation.readState() };
      }),
    );

    const expiringClients = (await hq.callTool('clients_expiring', { days: 1, limit: 200 })).clients.data;
    const runLimited = limitAsync((work: () => Promise<any>) => work(), 4);
    const mismatches: string[] = [];
    const outcomes = await Promise.all(
      cases.map(async ({ name, ...context }) => {
        try {
          return `${name}: ${await CHECKS[name].run({ ...context, hq, scenario, expiringClients, runLimited })}`;
        } catch (error) {
          const { situation, userServiceId, before } = context;
          const states = JSON.stringify({ userServiceId, before, after: await situation.readState() });
          mismatches.push(`${name}, seed ${situation.seed}: ${String(error)}\n${states}`);
          return `${name}: mismatch`;
        }
      }),
    );

    if (isLive)
      process.stdout.write(`${JSON.stringify(countBy(outcomes.toSorted(), (outcome) => outcome))}\n`);
    if (mismatches.length > 0) throw new Error(mismatches.join('\n\n'));
    const executed = outcomes.filter((outcome) => !/refused|unknown/.test(outcome));
    expect(executed.length).toBeGreaterThan(BATCH_SIZE * 0.8);
  },
  200_000,
);
