import { startSandbox } from '../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq } from '../support/hq.js';

type Rule = (squads: { main: string; premium: string }) => object;

const buildExclusionList = (...squads: string[]) => ({ excludedInternalSquads: squads });
const buildSquadRule = (mode: string, ...squads: string[]) => ({
  excludedInternalSquads: undefined,
  internalSquads: { mode, squads },
});

test.each<[string, string, string[], Rule]>([
  ['hidden', 'no_enabled_host', ['main'], () => ({ isHidden: true })],
  ["excluded for the user's squad", 'no_enabled_host', ['main'], ({ main }) => buildExclusionList(main)],
  ['excluded for another squad', 'ok', ['main'], ({ premium }) => buildExclusionList(premium)],
  [
    'excluded for one of two squads that grant it',
    'ok',
    ['main', 'premium'],
    ({ main }) => buildExclusionList(main),
  ],
  [
    'allowed only for a squad that does not grant it',
    'no_enabled_host',
    ['main', 'nodeDown'],
    ({ main }) => buildExclusionList(main),
  ],
  ['excluded by a 3.4 rule', 'no_enabled_host', ['main'], ({ main }) => buildSquadRule('EXCLUDE', main)],
  [
    'allowed only for another squad in 3.4',
    'no_enabled_host',
    ['main'],
    ({ premium }) => buildSquadRule('ALLOW_ONLY', premium),
  ],
  [
    "allowed only for the user's squad in 3.4",
    'ok',
    ['main'],
    ({ main }) => buildSquadRule('ALLOW_ONLY', main),
  ],
  ['under an unknown rule mode', 'indeterminate', ['main'], ({ main }) => buildSquadRule('SOMETIMES', main)],
])('the only host is %s: %s', async (_, verdict, squadNames, rule) => {
  const { env, panel, cases } = registerCleanup(await startSandbox({ clients: 0 }));
  const { login, panelUserId } = cases.healthy;
  panel.updateUser(panelUserId!, { activeInternalSquads: squadNames.map((name) => panel.squads[name].uuid) });
  const hq = await connectHq(env);
  hq.remna.interceptSource('GET /api/hosts', async (__, pass) => {
    const [host] = JSON.parse((await pass()).body).response;
    const changes = rule({ main: panel.squads.main.uuid, premium: panel.squads.premium.uuid });
    return { status: 200, body: JSON.stringify({ response: [{ ...host, ...changes }] }) };
  });

  const result = await hq.callTool('client_diagnose', { query: login });
  expect(result.verdict).toBe(verdict);
});
