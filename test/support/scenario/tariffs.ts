import { NAME_PREFIX, ensureWorkingSquad } from './panel-users.js';
import { requireSuccess, type SystemsApi } from './systems-api.js';
import { generateUniqueName } from './unique.js';

/**
 * What CREATE does. `panel` makes the panel user; `rejected` gets a 400 from the panel, which SHM calls SUCCESS;
 * `unreachable` fails and retries; `stuck` has no server to run on.
 */
export type Provisioning = 'none' | 'panel' | 'rejected' | 'unreachable' | 'stuck';

export interface TariffDetails {
  cost?: number;
  /** In months. */
  period?: number;
  /** By default, one of its own. */
  category?: string;
  provisioning?: Provisioning;
}

export interface ScenarioTariff extends Required<TariffDetails> {
  serviceId: number;
  name: string;
}

// Only root can listen on a port this low, and `fetch` does not refuse this one as it does port 1.
const CLOSED_PORT_URL = 'http://127.0.0.1:2/api/users';

export async function createTariff(api: SystemsApi, details: TariffDetails): Promise<ScenarioTariff> {
  const name = generateUniqueName();
  const { cost = 100, period = 1, category = name, provisioning = 'none' } = details;
  if (provisioning !== 'none') await bindCreateEvent(api, name, provisioning);
  const tariff = await api.requestShmRow('PUT', '/admin/service', {
    body: { name, category, cost, period },
  });
  return { serviceId: tariff.service_id, name, cost, period, category, provisioning };
}

async function bindCreateEvent(api: SystemsApi, name: string, provisioning: Provisioning): Promise<void> {
  const group = await api.requestShmRow('PUT', '/admin/server/group', {
    body: { name, transport: 'http', type: 'random' },
  });
  if (provisioning !== 'stuck') {
    const data = JSON.stringify(await buildUserTemplate(api, provisioning));
    requireSuccess(
      'SHM PUT /admin/template',
      await api.requestShm('PUT', '/admin/template', { body: { id: name, data } }),
    );
    await api.requestShmRow('PUT', '/admin/server', {
      body: {
        name,
        server_gid: group.group_id,
        transport: 'http',
        enabled: 1,
        host: provisioning === 'unreachable' ? CLOSED_PORT_URL : api.getPanelUrl('users'),
        settings: { template_id: name, method: 'post', headers: api.getPanelHeaders() },
      },
    });
  }
  await api.requestShmRow('PUT', '/admin/service/event', {
    body: { title: name, name: 'CREATE', server_gid: group.group_id, settings: { category: name } },
  });
}

async function buildUserTemplate(api: SystemsApi, provisioning: Provisioning): Promise<object> {
  const username = `${NAME_PREFIX}{{ us.id }}`;
  if (provisioning !== 'panel') return { username, expireAt: 'not a date' };
  const { offset } = Temporal.Now.zonedDateTimeISO(await readShmZone(api));
  return {
    username,
    expireAt: `{{ us.expire.replace(' ', 'T') }}${offset}`,
    description: 'US_ID: {{ user.id }}',
    activeInternalSquads: [await ensureWorkingSquad(api)],
  };
}

export async function readShmZone(api: SystemsApi): Promise<string> {
  return (await api.requestShm('GET', '/healthcheck')).body.TZ;
}
