import { runCli } from '../support/cli.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { applyWrite, createPlan, UNATTENDED } from '../support/writes.js';
import {
  createErrorResponse,
  createJsonResponse,
  createPageResponse,
  openProject,
  findStoredFiles,
} from './support.js';

const USER_DATA = 'plain words that no pattern would catch';
const VAULT_ENTRIES = [expect.stringMatching(/^arguments-/), expect.stringMatching(/^diff-/)];
const NEW_SERVER = { name: 'fresh', server_type: 'cx23', image: 'debian-12', user_data: USER_DATA };

test('a one-time password is stored only in the vault', async () => {
  const { hq, project, server } = await openProject(UNATTENDED);
  const { id } = server;
  const results = [
    await applyWrite(hq, 'hcloud_create_server', { body: NEW_SERVER }),
    await applyWrite(hq, 'hcloud_server_rebuild', { id, image_name: 'debian-12' }),
    await applyWrite(hq, 'hcloud_server_rescue', { id, enable: true }),
    await applyWrite(hq, 'hcloud_server_reset_password_action', { id }),
    await applyWrite(hq, 'hcloud_raw_request', {
      method: 'POST',
      path: `/servers/${id}/actions/request_console`,
    }),
  ];
  expect(JSON.stringify([results, await hq.callTool('ops_audit')])).not.toMatch(/EXAMPLE|wss:|plain words/);
  expect(project.passwords).toHaveLength(6);
  expect(new Set(findStoredFiles(hq, 'EXAMPLE-password'))).toEqual(
    new Set(results.map(({ result }) => result.collect.split(' ').at(-1))),
  );
  expect(findStoredFiles(hq, USER_DATA)).toEqual([]);
  expect(JSON.parse(hq.listWrites()[0].body).user_data).toBe(USER_DATA);
});

test('a rejected write stores no secret of the request, even if Hetzner echoes it', async () => {
  const { hq } = await openProject(UNATTENDED);
  await hq.expectToolError('hcloud_raw_request', {
    method: 'POST',
    path: '/servers',
    body: { ...NEW_SERVER, server_type: 'ccx53' },
  });
  await hq.expectToolError('hcloud_create_server', { body: { user_data: USER_DATA } });
  expect(findStoredFiles(hq, USER_DATA)).toEqual([]);

  hq.hetzner.interceptSource('POST /servers', async () =>
    createErrorResponse(422, 'invalid_input', `cannot parse ${USER_DATA}`),
  );
  const { plan_id } = await createPlan(hq, 'hcloud_create_server', { body: NEW_SERVER });
  expect(findStoredFiles(hq, USER_DATA).sort()).toEqual(VAULT_ENTRIES);
  const { status, verification } = await hq.callTool('ops_confirm', { plan_id });
  expect(status).toBe('not_applied');
  expect(verification.error).toMatch(/HTTP 422: invalid_input$/);
  expect(findStoredFiles(hq, USER_DATA)).toEqual([]);
});

test("a zone's TSIG key is in no result, plan or journal", async () => {
  const { hq } = await openProject(UNATTENDED);
  const zone = {
    id: 7,
    name: 'example.com',
    labels: {},
    primary_nameservers: [{ address: '192.0.2.1', tsig_key: 'EXAMPLE' }],
  };
  hq.hetzner.interceptor = async ({ method, path, body }) => {
    if (method === 'PUT') Object.assign(zone, JSON.parse(body));
    return path === '/zones' ? createPageResponse('zones', [zone]) : createJsonResponse({ zone });
  };
  const results = [
    await hq.callTool('hcloud_list_zones'),
    await hq.callTool('hcloud_get_zone', { id_or_name: 7 }),
    await applyWrite(hq, 'hcloud_update_zone', { id_or_name: 'example.com', body: { labels: { a: 'b' } } }),
  ];
  expect(JSON.stringify(results)).not.toContain('EXAMPLE');
  expect(findStoredFiles(hq, 'EXAMPLE')).toEqual([]);
});

testInTerminal(
  'the log holds no secret, and retrieving one requires a terminal',
  async () => {
    const { hq, project } = await openProject(UNATTENDED);
    const env = { ...hq.env, LOG_LEVEL: 'trace' };
    const planned = await runCli(['call', 'hcloud_create_server', JSON.stringify({ body: NEW_SERVER })], env);
    const [argumentsItem] = findStoredFiles(hq, USER_DATA).sort();
    expect(await startInTerminal(['secret', argumentsItem], env).exited).toBe(1);
    const applied = await runCli(
      ['call', 'ops_confirm', JSON.stringify({ plan_id: JSON.parse(planned.stdout).plan_id })],
      env,
    );
    expect(applied.stderr).toContain('POST /servers');
    expect(JSON.stringify([planned, applied])).not.toMatch(/EXAMPLE|plain words/);

    const name = JSON.parse(applied.stdout).result.collect.split(' ').at(-1);
    expect(await runCli(['secret', name], env)).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('needs a terminal'),
    });
    const terminal = startInTerminal(['secret', name], env);
    expect(await terminal.exited).toBe(0);
    expect(terminal.readScreen()).toContain(`root_password: ${project.passwords[0]}`);
  },
  120_000,
);
