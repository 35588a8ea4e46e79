import { pick } from 'es-toolkit';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { toShmTime } from '../../../src/sandbox/shm/time.js';
import { connectHq, registerCleanup } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';
import { expectNoSpuriousEntries } from '../report-faults.js';

const sandbox = useSandbox();
const getPanelOnlyEnv = () => pick(sandbox.env, ['REMNA_BASE_URL', 'REMNA_API_TOKEN']);
const DATE_DEPENDENT_KINDS = ['tasks_stuck', 'traffic_overage'];
const listKinds = (rows) => rows.map(({ kind }) => kind);

describe('ops_digest', () => {
  test('orders items by severity, each with a valid next call', async () => {
    const hq = await connectHq(sandbox.env);
    const { status, items } = await hq.callTool('ops_digest');
    expect(status).toBe('needs_attention');
    expect(listKinds(items).filter((kind) => !DATE_DEPENDENT_KINDS.includes(kind))).toEqual([
      'nodes_down',
      'nodes_lost_users',
      'countries_down',
      'node_servers_down',
      'provisioning_stuck',
      'payers_without_access',
      'free_riders',
      'notifications_failed',
      'hosting_bills_overdue',
      'services_expiring',
    ]);
    const down = sandbox.panel.fleet.nodes.filter(
      ({ condition }) => !['connected', 'disabled'].includes(condition),
    );
    expect(items[0].examples.map(({ uuid }) => uuid)).toEqual(down.map(({ uuid }) => uuid));
    expect(items[4].examples.map(({ user_id }) => user_id)).toContain(sandbox.cases.stuckTask.userId);
    for (const { next } of items) await hq.callTool(next.tool, next.arguments);
  });

  test('reads only the new rows of the task history, and all of them again after a restore', async () => {
    const { env, shm } = registerCleanup(await startSandbox({ clients: 0 }));
    const hq = await connectHq(env);
    const getFailureCount = async () =>
      (await hq.callTool('ops_digest')).items.find(({ kind }) => kind === 'notifications_failed')?.count ?? 0;
    const failureCount = await getFailureCount();
    const addFailure = (spool_id: number) =>
      shm.history.insertRow({
        ...shm.history.listRows()[0],
        id: undefined,
        spool_id,
        status: 'FAIL',
        executed: toShmTime(Date.now()),
        settings: { transport: 'mail' },
        response: null,
      } as any);
    addFailure(900_001);
    expect(await getFailureCount()).toBe(failureCount + 1);
    const newest = addFailure(900_002);
    expect(await getFailureCount()).toBe(failureCount + 2);
    expect(hq.shm.listRequests('GET /admin/spool/history').at(-1)!.query.get('filter')).toBe(
      JSON.stringify({ id: { '>': newest.id - 2 } }),
    );
    shm.history.removeRow(newest);
    expect(await getFailureCount()).toBe(failureCount + 1);
  });

  test('works with the panel alone, and reports unknown when the panel cannot be read', async () => {
    const hq = await connectHq(getPanelOnlyEnv());
    expect(await hq.callTool('ops_digest')).toMatchObject({
      items: [
        { kind: 'nodes_down' },
        { kind: 'nodes_lost_users' },
        { kind: 'countries_down' },
        { kind: 'hosting_bills_overdue' },
      ],
      unchecked: expect.arrayContaining(['queue', 'probes']),
      checked: { nodes: 'read', queue: 'not_configured' },
    });
    hq.remna.interceptor = async () => undefined;
    expect(await hq.callTool('ops_digest')).toMatchObject({
      status: 'unknown',
      checked: { nodes: 'failed' },
      unchecked: expect.arrayContaining(['nodes']),
    });
  });

  test('turns no failed source into an item', async () => {
    const listEntries = ({ items }) => items.map(({ kind, count }) => [kind, count]);
    // The digest waits for a load for a share of this, which must suffice on a loaded machine too.
    const env = { ...sandbox.env, HQ_MCP_CALL_TIMEOUT_MS: '100000' };
    await expectNoSpuriousEntries(env, 'ops_digest', listEntries, /^items/);
  }, 300_000);
});
