import { runChecks } from '../../src/cli/doctor/check.js';
import { checkInstallation } from '../../src/cli/doctor/installation-checks.js';
import { Settings } from '../../src/settings/settings.js';
import { connectHq, getWarningCodes, type Hq } from '../support/hq.js';
import { buildPanelTemplate, createLocalTariff, saveTemplate } from '../support/scenario/local-templates.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

const REPAIR = 'provisioning_repair';
const WORKER_TIMEOUT_MS = 150_000;
const WIREGUARD_TEMPLATE = '{{ saved = storage.save("vpn${us.id}", "[Interface] Address = 10.0.0.2/32") }}';
const MARZBAN_TEMPLATE =
  '{{# Marzban #}}{{ saved = storage.save("vpn_mrzb_${us.id}", { "username" => "us_${us.id}", "subscription_url" => "https://marzban.example.com/sub/token" }) }}';
const LINK_ROWS = [
  '"vpn_mrzb_${us.id}", { "response" => reply.response, "subscription_url" => reply.response.subscriptionUrl }',
  '"link_${us.id}", { "user" => reply.response, "subscriptionUrl" => reply.response.subscriptionUrl, "subscription_url" => reply.response.subscriptionUrl }',
];

const systems = useSystems({ clients: 40 });
const services = {} as Record<
  'panel' | 'wireguard' | 'silent' | 'broken' | 'named' | 'marzban' | 'foreign',
  any[]
>;

const getEnv = (env = {}) => ({ ...systems.env, ...UNATTENDED, HQ_MCP_STORAGE_PREFIX: undefined, ...env });
const getKeys = ({ userId, userServiceId }) => ({ user_id: userId, user_service_id: userServiceId });
const diagnose = (hq: Hq, { userId }) => hq.callTool('provisioning_diagnose', { shm_user_id: userId });
const listShmWrites = (hq: Hq) =>
  hq.shm.requests.filter(({ method, path }) => method !== 'GET' && !path.endsWith('/auth'));
const readRow = async ({ userId, userServiceId }, prefix: string) =>
  (
    await systems.scenario.requestShm('GET', `/admin/storage/manage/${prefix}${userServiceId}`, {
      query: { user_id: userId },
    })
  ).body;
const writeRow = ({ userId, userServiceId }, prefix: string, data: object) =>
  systems.scenario.requestShmRow('PUT', '/admin/storage/manage', {
    body: { user_id: userId, name: prefix + userServiceId, data },
  });
const deleteRow = ({ userId, userServiceId }, prefix: string) =>
  systems.scenario.requestShm('DELETE', '/admin/storage/manage', {
    query: { user_id: userId, name: prefix + userServiceId },
  });
const revokeLink = async (service) => {
  const { id } = (await systems.scenario.findServicePanelUser(service))!;
  return systems.scenario.requestPanelData('POST', `users/${id}/actions/revoke`, {});
};

async function orderServices(template: string, count: number, category?: string) {
  const { scenario } = systems;
  const tariff = await createLocalTariff(scenario, template, category);
  const ordered: any[] = [];
  for (let index = 0; index < count; index++) {
    const client = await scenario.createClient();
    const service = await scenario.orderService(client, { ...tariff, provisioning: 'panel' });
    ordered.push({ ...service, category: tariff.category });
  }
  return ordered;
}

beforeAll(async () => {
  const { scenario } = systems;
  const panelTemplate = await buildPanelTemplate(scenario, LINK_ROWS);
  services.panel = await orderServices(panelTemplate, 5);
  services.wireguard = await orderServices(WIREGUARD_TEMPLATE, 3, `vpn-wg-${generateUniqueName().slice(-8)}`);
  services.named = await orderServices(`{{# WireGuard #}}${WIREGUARD_TEMPLATE}`, 1);
  services.marzban = await orderServices(MARZBAN_TEMPLATE, 1);
  services.foreign = await orderServices(
    MARZBAN_TEMPLATE.replace('{{# Marzban #}}', '').replace('marzban.', ''),
    1,
  );
  services.silent = await orderServices('Calls a script that does nothing', 2);
  services.broken = await orderServices(panelTemplate.replace('"expireAt"', '"misspelt"'), 2);
  await Promise.all(
    Object.values(services).flatMap((list) => list.map((each) => scenario.waitForService(each, 'ACTIVE'))),
  );
}, WORKER_TIMEOUT_MS);

describe('a link that is stored several times', () => {
  test('is replaced in every field of every key, and restored by the undo', async () => {
    const [service] = services.panel;
    const readRows = () => Promise.all([readRow(service, 'vpn_mrzb_'), readRow(service, 'link_')]);
    const hq = await connectHq(getEnv());
    expect((await diagnose(hq, service)).verdict).toBe('ok');
    const [before, account] = [await readRows(), await revokeLink(service)];
    expect((await diagnose(hq, service)).verdict).toBe('stored_link_stale');

    const relinked = await applyWrite(hq, REPAIR, { action: 'relink', ...getKeys(service) });
    const { subscriptionUrl, shortUuid } = account;
    expect(await readRows()).toEqual([
      { response: expect.objectContaining({ shortUuid }), subscription_url: subscriptionUrl },
      { user: expect.objectContaining({ shortUuid }), subscriptionUrl, subscription_url: subscriptionUrl },
    ]);
    expect((await diagnose(hq, service)).verdict).toBe('ok');
    await undoWrite(hq, relinked);
    expect(await readRows()).toEqual(before);
  });

  test('is not verified while one key still holds the revoked link', async () => {
    const service = services.panel[1];
    await revokeLink(service);
    const hq = await connectHq(getEnv());
    let writeCount = 0;
    hq.shm.interceptSource('POST /admin/storage/manage', async (_, pass) =>
      ++writeCount === 2 ? { status: 200, body: '{"data":[]}' } : pass(),
    );
    await applyWrite(hq, REPAIR, { action: 'relink', ...getKeys(service) }, ['partial']);
    expect((await diagnose(hq, service)).verdict).toBe('stored_link_stale');
  });

  test('has its ready-made keys rewritten too, under a standard key beside the configured one', async () => {
    const { service, panelUser: old } = await systems.scenario.createHealthyCustomer();
    const buildRow = ({ vlessUuid, ssPassword, subscriptionUrl }: any) => {
      const keys = [
        `vless://${vlessUuid}@example.com:443`,
        `ss://${btoa(`aes-256-gcm:${ssPassword}`)}@example.com:80`,
      ];
      return {
        subscription_url: subscriptionUrl,
        deep_link: `happ://add/${subscriptionUrl}`,
        configs: keys.map((config) => ({ config })),
        subscription_config: btoa(keys.join('\n')),
        note: 'https://example.com/help',
      };
    };
    await writeRow(service, 'vpn_remnawave_', buildRow(old));
    const account = await revokeLink(service);
    const hq = await connectHq(getEnv({ HQ_MCP_STORAGE_PREFIX: 'vpn_mrzb_' }));
    await applyWrite(hq, REPAIR, { action: 'relink', ...getKeys(service) });
    expect(account.vlessUuid).not.toBe(old.vlessUuid);
    expect(await readRow(service, 'vpn_remnawave_')).toEqual(buildRow(account));
  });

  test("is stored anew in the keys and shapes of its category, and not under one customer's key", async () => {
    const [service, other] = services.panel.slice(2);
    await writeRow(other, 'planted_', { subscription_url: (await readRow(other, 'link_')).subscription_url });
    for (const prefix of ['vpn_mrzb_', 'link_']) await deleteRow(service, prefix);
    const hq = await connectHq(getEnv());
    expect((await diagnose(hq, service)).verdict).toBe('storage_missing');
    await applyWrite(hq, REPAIR, { action: 'relink', ...getKeys(service) });

    const { subscriptionUrl } = (await systems.scenario.findServicePanelUser(service))!;
    const rows = await systems.scenario.requestShmRows('GET', '/admin/storage/manage', {
      query: { user_id: service.userId },
    });
    expect(new Set(rows.map(({ name }) => name.replace(/\d+$/, '')))).toEqual(
      new Set(['link_', 'vpn_mrzb_']),
    );
    expect(await readRow(service, 'link_')).toEqual({
      user: expect.objectContaining({ subscriptionUrl }),
      subscriptionUrl,
      subscription_url: subscriptionUrl,
    });
  });
});

test.each(['vpn_remna_', 'vpn_remnawave_'])('a link under %s alone is found', async (prefix) => {
  const { service } = await systems.scenario.createPayingCustomer();
  await writeRow(service, prefix, { response: await systems.scenario.createPanelUser(service) });
  expect((await diagnose(await connectHq(getEnv()), service)).services.diagnosed).toMatchObject([
    { verdict: 'ok', storage: { name: prefix + service.userServiceId } },
  ]);
});

test('a Marzban link identifies its client, is not called stale, and can be replaced', async () => {
  const { service } = await systems.scenario.createPayingCustomer();
  const username = `us_${service.userServiceId}`;
  const account = await systems.scenario.createPanelUser(service, { username });
  const link = `https://old.example.com/sub/${Buffer.from(`${username},1700000000`).toString('base64url')}Ab3_x-9QzK`;
  await writeRow(service, 'vpn_mrzb_', { username, status: 'active', subscription_url: link });
  const hq = await connectHq(getEnv());

  const resolution = await hq.callTool('client_resolve', { query: link });
  expect([resolution.query, resolution.shm.matches.map(({ user_id }) => user_id)]).toEqual([
    null,
    [service.userId],
  ]);
  const report = await diagnose(hq, service);
  expect([report.verdict, getWarningCodes(report)]).toEqual(['ok', ['legacy_link']]);
  await applyWrite(hq, REPAIR, { action: 'relink', ...getKeys(service) });
  expect(await readRow(service, 'vpn_mrzb_')).toEqual({
    username,
    status: 'active',
    subscription_url: account.subscriptionUrl,
  });
});

const encodeToken = (text: string) => Buffer.from(text).toString('base64url');

test.each([
  ['signed', (name: string) => `${encodeToken(`${name},1700000000`)}Ab3_x-9QzK`],
  [
    'JWT',
    (sub: string) =>
      [
        '{"alg":"HS256","typ":"JWT"}',
        JSON.stringify({ sub, access: 'subscription', iat: 1700000000 }),
        'signature',
      ]
        .map(encodeToken)
        .join('.'),
  ],
])(
  'an account whose name the migration padded is found by its service and by a %s link',
  async (_, buildToken) => {
    const { service } = await systems.scenario.createPayingCustomer();
    const username = `u${service.userServiceId}`;
    const account = await systems.scenario.createPanelUser(service, { username: username.padEnd(6, '_') });
    const link = `https://old.example.com/sub/${buildToken(username)}`;
    await writeRow(service, 'vpn_mrzb_', { username, subscription_url: link });
    const hq = await connectHq(getEnv({ HQ_MCP_PANEL_PREFIXES: 'HQVPN_,u' }));

    const report = await diagnose(hq, service);
    expect([report.verdict, getWarningCodes(report)]).toEqual(['ok', ['legacy_link']]);
    for (const query of [link, buildToken(username)])
      expect(await hq.callTool('client_resolve', { query })).toMatchObject({
        query: null,
        remna: { matches: [{ id: account.id, shm_user_id: service.userId }] },
      });
    const { scan_id } = await hq.callTool('sync_audit', { fresh: true });
    const { data } = await hq.callTool('sync_audit', { scan_id, bucket: 'missingPanelUser', limit: 500 });
    expect(data.map((row) => row.user_service_id)).not.toContain(service.userServiceId);
  },
  WORKER_TIMEOUT_MS,
);

describe('a link in another notation', () => {
  const ENCRYPTED_LINK = 'happ://crypt4/ZW5jcnlwdGVk';
  const summarize = async (hq: Hq, service) => {
    const report = await diagnose(hq, service);
    return [report.verdict, ...getWarningCodes(report)];
  };
  async function createCustomer(buildRow: (account: any) => object) {
    const { service } = await systems.scenario.createPayingCustomer();
    await writeRow(service, 'vpn_mrzb_', buildRow(await systems.scenario.createPanelUser(service)));
    return { service, hq: await connectHq(getEnv()), relink: { action: 'relink', ...getKeys(service) } };
  }

  test("is current when it is percent-encoded in a redirect's URL", async () => {
    const { service, hq } = await createCustomer(({ subscriptionUrl }) => ({
      subscription_url: `https://go.example.com/?url=${encodeURIComponent(subscriptionUrl)}`,
    }));
    expect(await summarize(hq, service)).toEqual(['ok']);
  });

  test.each([
    ["a mirror's domain", ({ shortUuid }) => `https://mirror.example.com/${shortUuid}`, true],
    ['a suffix', ({ subscriptionUrl }) => `${subscriptionUrl}/json`, true],
    ["the panel's form", ({ subscriptionUrl }) => subscriptionUrl, false],
  ])('with %s is planned with a note only if it changes form', async (_form, buildUrl, hasNote) => {
    const { service, hq, relink } = await createCustomer((account) => ({
      subscription_url: buildUrl(account),
    }));
    await revokeLink(service);
    const { sideEffects } = await hq.callTool(REPAIR, relink);
    expect(sideEffects.join().includes('another domain or path')).toBe(hasNote);
  });

  test('is not stale for being encrypted, and is not verified after a revoke', async () => {
    const { service, hq, relink } = await createCustomer((response) => ({ response }));
    await writeRow(service, 'vpn_remna_', { subscription_url: ENCRYPTED_LINK });
    expect(await summarize(hq, service)).toEqual(['ok']);

    const { shortUuid } = await revokeLink(service);
    await applyWrite(hq, REPAIR, relink, ['partial']);
    expect(await readRow(service, 'vpn_mrzb_')).toMatchObject({ response: { shortUuid } });
    expect(await readRow(service, 'vpn_remna_')).toEqual({ subscription_url: ENCRYPTED_LINK });
    expect(await summarize(hq, service)).toEqual(['ok', 'stored_link_unchecked']);
  });

  test('is not called current after a revoke when it is a key without a subscription id', async () => {
    const { service, hq, relink } = await createCustomer(({ vlessUuid }) => ({
      key: `vless://${vlessUuid}@example.com:443`,
    }));
    await revokeLink(service);
    expect(await summarize(hq, service)).toEqual(['ok', 'stored_link_unchecked']);
    expect(await hq.expectToolError(REPAIR, relink)).toContain('neither compared nor rewritten');
    expect(listShmWrites(hq)).toEqual([]);
  });

  test(
    'is found stale as plain text, which relink leaves as it is',
    async () => {
      const template = await buildPanelTemplate(systems.scenario, [
        '"vpn_mrzb_${us.id}", reply.response.subscriptionUrl',
      ]);
      const [service] = await orderServices(template, 1);
      await systems.scenario.waitForService(service, 'ACTIVE');
      const hq = await connectHq(getEnv());
      expect((await diagnose(hq, service)).verdict).toBe('ok');
      await revokeLink(service);
      expect((await diagnose(hq, service)).verdict).toBe('stored_link_stale');
      expect(await hq.expectToolError(REPAIR, { action: 'relink', ...getKeys(service) })).toContain(
        'plain text',
      );
      expect(listShmWrites(hq)).toEqual([]);
    },
    WORKER_TIMEOUT_MS,
  );
});

describe('a category without panel accounts', () => {
  test.each(['wireguard', 'named'] as const)(
    'is no fault when it is WireGuard (%s), and is not reprovisioned',
    async (name) => {
      const [service] = services[name];
      const hq = await connectHq(getEnv());
      expect(await diagnose(hq, service)).toMatchObject({ verdict: 'not_a_vpn_service', next: [] });
      expect(await hq.expectToolError(REPAIR, { action: 'reprovision', ...getKeys(service) })).toContain(
        'gets no panel account',
      );
      expect(listShmWrites(hq)).toEqual([]);
    },
  );

  test.each([
    ['marzban', 'not_a_vpn_service'],
    ['foreign', 'indeterminate'],
  ] as const)("with another panel's links (%s) is %s, and is not reprovisioned", async (name, verdict) => {
    const [service] = services[name];
    const hq = await connectHq(getEnv());
    expect((await diagnose(hq, service)).verdict).toBe(verdict);
    expect(await hq.expectToolError(REPAIR, { action: 'reprovision', ...getKeys(service) })).toContain(
      'HQ_MCP_PANEL_CATEGORIES',
    );
    expect(listShmWrites(hq)).toEqual([]);
  });

  test('is a fault when its template calls the panel, whatever its customers store', async () => {
    for (const service of services.broken) {
      for (const prefix of ['vpn_mrzb_', 'link_']) await deleteRow(service, prefix);
      await writeRow(service, 'vpn', { config: '[Interface]' });
    }
    expect((await diagnose(await connectHq(getEnv()), services.broken[0])).verdict).toBe('fake_success');
  });

  test('is indeterminate without evidence, until a setting decides', async () => {
    const [service] = services.silent;
    const report = await diagnose(await connectHq(getEnv()), service);
    expect([report.verdict, getWarningCodes(report)]).toEqual(['indeterminate', ['category_unconfirmed']]);
    for (const [variable, verdict] of [
      ['HQ_MCP_PANEL_CATEGORIES', 'fake_success'],
      ['HQ_MCP_OTHER_CATEGORIES', 'not_a_vpn_service'],
    ])
      expect(
        (await diagnose(await connectHq(getEnv({ [variable]: service.category })), service)).verdict,
      ).toBe(verdict);
  });

  test(
    'is in the audit unless it is known to need none',
    async () => {
      const hq = await connectHq(getEnv());
      const { scan_id } = await hq.callTool('sync_audit');
      const { data } = await hq.callTool('sync_audit', { scan_id, bucket: 'missingPanelUser', limit: 500 });
      const isListed = ([name, [{ userServiceId }]]) =>
        data.some((row) => row.user_service_id === userServiceId) ? name : [];
      expect(Object.entries<any>(services).flatMap(isListed)).toEqual(['foreign', 'silent', 'broken']);
    },
    WORKER_TIMEOUT_MS,
  );

  test(
    'is shown by doctor, which fails while one is unknown',
    async () => {
      const [panel, wireguard, silent] = [services.panel, services.wireguard, services.silent].map(
        ([each]) => each.category,
      );
      const runDoctor = async (env = {}) =>
        runChecks(Settings.parseEnvironment((await connectHq(getEnv(env))).env), checkInstallation);
      const [categories, keys] = await runDoctor();
      expect(categories).toMatchObject({
        status: 'problem',
        facts: {
          panel: expect.arrayContaining([panel]),
          other: expect.arrayContaining([wireguard]),
          unknown: expect.arrayContaining([silent]),
        },
      });
      expect(keys.summary).toContain('link_<user_service_id> {subscriptionUrl, subscription_url, user}');
      expect(
        await runDoctor({
          HQ_MCP_OTHER_CATEGORIES: String([categories.facts!.unknown, services.marzban[0].category]),
          HQ_MCP_STORAGE_PREFIX: 'other_',
        }),
      ).toMatchObject([
        { status: 'ok' },
        { status: 'problem', summary: expect.stringContaining('HQ_MCP_STORAGE_PREFIX') },
      ]);
    },
    WORKER_TIMEOUT_MS,
  );
});

test(
  'reprovision runs a corrected template in the LOCAL group, and is verified',
  async () => {
    const [service] = services.broken;
    await saveTemplate(
      systems.scenario,
      'POST',
      service.category,
      await buildPanelTemplate(systems.scenario, LINK_ROWS),
    );
    const hq = await connectHq(getEnv());
    await applyWrite(hq, REPAIR, { action: 'reprovision', ...getKeys(service) });
    const account = (await systems.scenario.findServicePanelUser(service))!;
    expect((await readRow(service, 'vpn_mrzb_')).subscription_url).toBe(account.subscriptionUrl);
  },
  WORKER_TIMEOUT_MS,
);
