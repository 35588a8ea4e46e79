import { setTimeout as sleep } from 'node:timers/promises';
import { serveOnLoopback } from '../../../src/sandbox/loopback-server.js';
import { moveLoginsToAccounts } from '../../../src/sandbox/shm/db/accounts.js';
import { buildClientRow } from '../../../src/sandbox/shm/db/defaults.js';
import { createShmApp } from '../../../src/sandbox/shm/shm-app.js';
import { ShmState, type ShmVersion } from '../../../src/sandbox/shm/shm-state.js';
import {
  createRecordingClock,
  loadRecordings,
  diffShapes,
  type Recording,
} from '../../support/recordings.js';

const PASSWORD = 'EXAMPLE-password';
const FREE_FORM_COLUMNS = ['settings', 'comment', 'response', 'event', 'value'];

/** Recordings have no headers. These notes identify requests sent without the admin's Basic credentials. */
const CREDENTIALS: [note: RegExp, headers: Record<string, string>][] = [
  [/no credentials/, {}],
  [/wrong password$/, buildBasicAuthHeader('admin', 'EXAMPLE-wrong')],
  [/^unknown login$/, buildBasicAuthHeader('nobody', PASSWORD)],
  [/^non-admin on an admin route$/, buildBasicAuthHeader('anna@example.com', PASSWORD)],
  [/^unknown session id$/, { 'session-id': 'EXAMPLE-unknown' }],
];

const RECORDED_SNAPSHOT = loadRecordings('shm', 'storage').find(({ request }) => request.query.format)
  ?.response.body as object;
const BUNDLE = [
  { service_id: 2, qnt: 1 },
  { service_id: 5, qnt: 2 },
];

function buildBasicAuthHeader(login: string, password: string): Record<string, string> {
  return { authorization: `Basic ${Buffer.from(`${login}:${password}`).toString('base64')}` };
}

function createRecordedInstallation(version: ShmVersion): ShmState {
  const shm = new ShmState({ version, clock: createRecordingClock('shm') });
  shm.sessions.setPassword(1, PASSWORD);
  shm.network.hosts.set('panel.example.com', ({ url }) => {
    if (url.includes('/down/')) return { code: 502, body: { message: 'Bad gateway' } };
    return url.includes('/reject/') ? { code: 400, body: { errorCode: 'A019' } } : { code: 200, body: {} };
  });
  return shm;
}

/** Reproduces changes made to the recorded installation in its database or through routes that are not simulated. */
function finishSeeding(shm: ShmState): void {
  shm.sessions.setPassword(2, PASSWORD);
  shm.tariffs.requireRow(10).deleted = 1;
  shm.services.insertRow({
    ...shm.services.requireRow(13),
    service_id: 10,
    status: 'ERROR',
    expire: null,
    withdraw_id: null,
  });
  Object.assign(shm.services.requireRow(14), { status: 'BLOCK', expire: '2020-01-01 00:00:00' });
  shm.clients.requireRow(3).settings = { email: 'boris@example.com', telegram: { user_id: 100200300 } };
  for (const [userId, name] of [
    [2, 'vpn_mrzb_1'],
    [3, 'vpn_mrzb_2'],
  ] as const) {
    shm.storage.addEntry(userId, name, RECORDED_SNAPSHOT);
  }
  for (const login of ['nina', 'oleg']) shm.clients.insertRow(buildClientRow(login, shm.getCurrentTime()));
}

async function waitForIdleWorker(shm: ShmState): Promise<void> {
  while (shm.spool.listRows().some((task) => task.status === 'NEW')) await sleep(5);
}

/** JSON columns are free-form, so only the other columns are compared. */
function omitFreeFormColumns(body: any): unknown {
  if (!Array.isArray(body?.data)) return body;
  const clearRow = (row: any) => {
    if (!row) return row;
    const freeForm = FREE_FORM_COLUMNS.filter((name) => typeof row[name] === 'object');
    // A service that was never billed has no `withdraws`.
    const optional = row.services ? { withdraws: row.withdraws ?? null } : {};
    return { ...row, ...optional, ...Object.fromEntries(freeForm.map((name) => [name, null])) };
  };
  return { ...body, data: body.data.map(clearRow) };
}

async function compareWithRecording(
  origin: string,
  { note, request, response }: Recording,
): Promise<string[]> {
  const credentials =
    CREDENTIALS.find(([pattern]) => pattern.test(note))?.[1] ?? buildBasicAuthHeader('admin', PASSWORD);
  const sent = typeof request.body === 'string' ? request.body : JSON.stringify(request.body);
  const actual = await fetch(`${origin}${request.path}?${new URLSearchParams(request.query)}`, {
    method: request.method,
    headers: { ...credentials, 'content-type': 'application/json' },
    body: request.body === null ? undefined : sent,
  });
  const text = await actual.text();
  if (actual.status !== response.status) return [`status ${actual.status}, recorded ${response.status}`];
  const contentType = actual.headers.get('content-type');
  if (contentType !== response.contentType) return [`type ${contentType}, recorded ${response.contentType}`];

  const recorded: any = response.body;
  if (typeof recorded === 'string') return (text === '') === (recorded === '') ? [] : [`body ${text}`];
  const body = JSON.parse(text || '""');
  return [
    ...diffShapes(omitFreeFormColumns(recorded), omitFreeFormColumns(body)),
    ...(body.error === recorded?.error ? [] : [`error ${body.error}`]),
    ...((body.data?.length === 0) === (recorded?.data?.length === 0) ? [] : [`${body.data?.length} rows`]),
  ];
}

async function replayRecordings(shm: ShmState, file: string): Promise<string[]> {
  const server = await serveOnLoopback(createShmApp(shm));
  const differences: string[] = [];
  for (const [index, recording] of loadRecordings('shm', file).entries()) {
    if (recording.note === 'give a service') shm.tariffs.requireRow(6).children = BUNDLE;
    const found = await compareWithRecording(server.origin, recording);
    differences.push(...found.map((difference) => `${file}:${index + 1} ${recording.note}: ${difference}`));
    await waitForIdleWorker(shm);
  }
  await server.close();
  return differences;
}

describe('the simulated SHM', () => {
  const files = [
    'system',
    'users',
    'services',
    'catalog',
    'lifecycle',
    'money',
    'paging',
    'servers',
    'spool',
    'storage',
    'templates',
  ];

  it.each(files)('matches the %s recordings of 2.19.1', async (file) => {
    const shm = createRecordedInstallation('2.19.1');
    const differences = await replayRecordings(shm, 'seed');
    finishSeeding(shm);
    differences.push(...(await replayRecordings(shm, file)));
    shm.close();
    expect(differences).toEqual([]);
  });

  it.each([
    ['2.19.1', 'care'],
    ['3.0', 'care-v3'],
  ] as const)('matches the tariff, payment and promo writes of %s', async (version, file) => {
    const shm = createRecordedInstallation(version);
    // The later requests name the ids that the first two were given.
    const [client, tariff] = loadRecordings('shm', file).map(
      ({ response }) => (response.body as any).data?.[0],
    );
    while (shm.clients.skipId() < client.user_id - 1);
    while (shm.tariffs.skipId() < tariff.service_id - 1);
    const differences = await replayRecordings(shm, file);
    shm.close();
    expect(differences).toEqual([]);
  });

  it('matches the recordings of 3.0 on the upgraded database', async () => {
    const shm = createRecordedInstallation('3.0');
    await replayRecordings(shm, 'seed');
    finishSeeding(shm);
    for (const account of shm.accounts.listRows()) shm.accounts.removeRow(account);
    for (const client of shm.clients.listRows()) moveLoginsToAccounts(shm, client);
    const differences = await replayRecordings(shm, 'v3');
    shm.close();
    expect(differences).toEqual([]);
  });
});
