import { buildServerRow, buildTariffRow } from '../shm/db/defaults.js';
import type { EventRow, TariffRow } from '../shm/db/rows.js';
import type { ShmState } from '../shm/shm-state.js';
import { PROVISIONING_HEADERS, PROVISIONING_URL, STORAGE_PREFIX } from './conventions.js';

export type TariffName = 'month' | 'quarter' | 'year' | 'trial' | 'family' | 'extraDevices';
export type ProvisioningEvent = 'CREATE' | 'PROLONGATE' | 'BLOCK' | 'ACTIVATE' | 'REMOVE';

export interface Catalogue {
  tariffs: Record<TariffName, TariffRow>;
  events: Record<ProvisioningEvent, EventRow>;
  serverId: number;
}

const VPN_CATEGORY = 'vpn-remnawave';
const TEMPLATE_ID = 'remnawave';

export function installCatalogue(shm: ShmState): Catalogue {
  installConfig(shm);
  const data = '{"event":"{{ event_name }}","usi":{{ us.id }}}';
  shm.templates.set(TEMPLATE_ID, { id: TEMPLATE_ID, data, settings: {} });
  const group = shm.serverGroups.insertRow({
    name: 'Remnawave',
    transport: 'http',
    type: 'random',
    settings: null,
  });
  const server = shm.servers.insertRow({
    ...buildServerRow('http'),
    name: 'Remnawave',
    server_gid: group.group_id,
    host: PROVISIONING_URL,
    settings: { template_id: TEMPLATE_ID, method: 'post', headers: PROVISIONING_HEADERS },
  });
  const createEvent = (name: ProvisioningEvent): EventRow =>
    shm.events.insertRow({
      kind: 'UserService',
      title: `VPN ${name.toLowerCase()}`,
      name,
      server_gid: group.group_id,
      settings: { category: VPN_CATEGORY },
    });
  return {
    tariffs: installTariffs(shm),
    serverId: server.server_id,
    events: {
      CREATE: createEvent('CREATE'),
      PROLONGATE: createEvent('PROLONGATE'),
      BLOCK: createEvent('BLOCK'),
      ACTIVATE: createEvent('ACTIVATE'),
      REMOVE: createEvent('REMOVE'),
    },
  };
}

function installTariffs(shm: ShmState): Catalogue['tariffs'] {
  const addTariff = (name: string, cost: number, overrides: Partial<TariffRow> = {}): TariffRow =>
    shm.tariffs.insertRow({
      ...buildTariffRow(name, cost),
      category: VPN_CATEGORY,
      allow_to_order: 1,
      ...overrides,
    });
  const month = addTariff('VPN 1 месяц', 199);
  const extraDevices = addTariff('Extra devices', 0, { category: 'addon', allow_to_order: 0 });
  return {
    month,
    extraDevices,
    quarter: addTariff('VPN 3 месяца', 549, { period: 3 }),
    year: addTariff('VPN 12 месяцев', 1790, { period: 12 }),
    trial: addTariff('Trial 3 days', 0, {
      period: 0.03,
      next: month.service_id,
      config: { order_only_once: 1 },
    }),
    family: addTariff('VPN Family', 449, { children: [{ service_id: extraDevices.service_id, qnt: 1 }] }),
  };
}

function installConfig({ config }: ShmState): void {
  config.set('remnawave', {
    storage_prefix: STORAGE_PREFIX,
    token: 'EXAMPLE-provisioning-token',
  });
  config.set('telegram', { token: '123456:EXAMPLE-bot-token' });
  config.set('pay_systems', {
    manual: { name: 'Платеж', show_for_client: false },
    yookassa: {
      name: 'ЮKassa',
      show_for_client: true,
      account_id: '100001',
      api_key: 'EXAMPLE-yookassa-key',
    },
    yoomoney: {
      name: 'ЮMoney',
      show_for_client: true,
      account: '000000000000000',
      secret: 'EXAMPLE-yoomoney-secret',
    },
    cryptopay: { name: 'Crypto Pay', show_for_client: true, api_key: 'EXAMPLE-cryptopay-key' },
  });
}
