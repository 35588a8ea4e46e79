import { serveOnLoopback } from '../../../src/sandbox/loopback-server.js';
import { ADMIN } from '../../../src/sandbox/shm/db/fresh-install.js';
import { createShmApp } from '../../../src/sandbox/shm/shm-app.js';
import { ShmState } from '../../../src/sandbox/shm/shm-state.js';
import {
  createRecordingClock,
  loadRecordings,
  type Recording,
  diffShapes,
} from '../../support/recordings.js';

const headers = {
  authorization: `Basic ${btoa(`${ADMIN.login}:${ADMIN.password}`)}`,
  'content-type': 'application/json',
};

async function sendRequest(origin: string, { request }: Recording) {
  const body = request.body === null ? undefined : JSON.stringify(request.body);
  const url = `${origin}${request.path}?${new URLSearchParams(request.query)}`;
  const response = await fetch(url, { method: request.method, headers, body });
  const text = await response.text();
  return { status: response.status, body: text.startsWith('{') ? JSON.parse(text) : text };
}

/** These columns hold free-form JSON, so their contents are not compared. */
function omitFreeFormColumns(body: unknown) {
  const clearValue = (key: string, value: unknown) => (['comment', 'config'].includes(key) ? null : value);
  return JSON.parse(JSON.stringify(body, clearValue));
}

test('the simulated SHM matches the client, promo, price and bonus recordings of 2.19.1', async () => {
  const shm = new ShmState({ clock: createRecordingClock('shm') });
  const server = await serveOnLoopback(createShmApp(shm));
  for (const recording of loadRecordings('shm', 'seed')) await sendRequest(server.origin, recording);
  shm.config.set('pay_systems', { yoomoney: { name: 'ЮMoney', show_for_client: 1, allow_recurring: 1 } });
  shm.tariffs.requireRow(6).children = [{ service_id: 2, qnt: 1 }];
  // The recorded client 2 had spent its bonus, and client 14 had lapsed.
  Object.assign(shm.clients.requireRow(2), { bonus: 0 });
  Object.assign(shm.services.requireRow(14), { status: 'BLOCK', expire: '2020-01-01 00:00:00' });
  shm.clients.requireRow(11).settings = {
    pay_systems: { yoomoney: { name: 'Card 0000', payment_id: 'EXAMPLE-saved-card-token' } },
  };

  const differences: string[] = [];
  for (const recording of loadRecordings('shm', 'billing')) {
    const { status, body } = await sendRequest(server.origin, recording);
    const found = diffShapes(omitFreeFormColumns(recording.response.body), omitFreeFormColumns(body));
    if (status !== recording.response.status) found.push(`status ${status}`);
    differences.push(...found.map((each) => `${recording.note}: ${each}`));
  }
  shm.close();
  await server.close();
  expect(differences).toEqual([]);
});
