import { range } from 'es-toolkit';
import { runCli } from '../support/cli.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { getUserIds, createUserRecord } from '../support/user-edits.js';
import { serveApprovals } from '../support/approval-server.js';

const sandbox = useSandbox();

test('every record of a bulk write is found by an account, or by the client behind it', async () => {
  const scenario = new Scenario(sandbox.env);
  const { client, panelUser } = await scenario.createHealthyCustomer();
  const others = await Promise.all(range(6).map(() => createUserRecord(scenario)));
  const env = { ...sandbox.env, HQ_MCP_PANEL_PREFIXES: 'HQVPN_,us_' };
  const { http, approver, callTool, createPlan, confirmPlan, sendDecision } = await serveApprovals(env);
  const answer = await createPlan('bulk_ops', {
    action: 'update',
    user_ids: getUserIds([...others, panelUser]),
    set_status: 'DISABLED',
  });
  await confirmPlan(answer);
  await sendDecision(answer, 'approve');
  await confirmPlan(answer);

  const expected = ['applied', 'applying', 'approved', 'rejected', 'planned'];
  const listOutcomes = (records) => records.map(({ outcome }) => outcome);
  const searchOverRest = async (filter) =>
    (await approver.sendRequest('GET', `/v1/journal?${new URLSearchParams(filter)}`)).body.records;
  const byClient = { target_type: 'client', target_id: String(client.userId) };
  const byAccount = { target_system: 'remna', target_id: String(panelUser.id) };
  for (const filter of [byClient, byAccount]) {
    expect(listOutcomes(await searchOverRest(filter))).toEqual(expected);
    expect(listOutcomes((await callTool('ops_audit', filter)).data.records)).toEqual(expected);
  }
  expect(await searchOverRest({ ...byClient, target_type: 'host' })).toEqual([]);

  const [{ subjects }] = await searchOverRest(byClient);
  expect(subjects).toContainEqual({ system: 'remna', type: 'account', id: panelUser.id });
  expect(JSON.stringify(subjects)).not.toContain(panelUser.username);
  const [abridged] = (await callTool('ops_audit', byClient)).data.records;
  expect([abridged.subjects.length, abridged.subject_count]).toEqual([5, subjects.length]);

  const { stdout } = await runCli(
    ['journal', 'search', '--target-type', 'client', '--target-id', byClient.target_id],
    http.env,
  );
  expect(
    listOutcomes(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ),
  ).toEqual(expected);
  expect((await runCli(['journal', 'search', '--limit', '0'], http.env)).stderr).toContain('--limit: ');
});
