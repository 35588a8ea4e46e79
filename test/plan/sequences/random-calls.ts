import { range } from 'es-toolkit';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { addDays } from '../../support/user-edits.js';

export interface CallContext {
  sandbox: Sandbox;
  appliedPlanIds: string[];
  /** A service that the whole step concerns, so that consecutive calls can combine. */
  service: any;
  pick: <T>(values: readonly T[]) => T;
}

export type Call = [tool: string, args: object];

const FOREIGN_ADDRESS = '198.51.100.250';
const MAPPER = { mihomo: [{ op: 'set', to: 'server', value: FOREIGN_ADDRESS }] };

const getServiceKeys = ({ service: { user_id, user_service_id } }: CallContext) => ({
  user_id,
  user_service_id,
});
const pickServer = ({ sandbox, pick }: CallContext) => pick(sandbox.hetzner.servers.rows).id;
const pickNode = ({ sandbox, pick }: CallContext) => pick(sandbox.panel.fleet.nodes).uuid;
const pickHost = ({ sandbox, pick }: CallContext) => pick(sandbox.panel.fleet.hosts).uuid;
const pickTariff = ({ sandbox, pick }: CallContext) => pick(sandbox.shm.tariffs.listRows()).service_id;

function pickAccounts({ sandbox, pick }: CallContext) {
  const ids = sandbox.panel.users.listRows().map(({ id }) => id);
  return ids.slice(pick(range(ids.length))).slice(0, pick([1, 2, 3, 10, 100]));
}

function pickLimits({ pick }: CallContext) {
  return pick([
    { traffic_limit_bytes: 1 },
    { traffic_limit_bytes: 0 },
    { hwid_device_limit: 1 },
    { expire_at: addDays(1) },
    { expire_at: addDays(3000) },
  ]);
}

function createLifecycleCall(context: CallContext, args: object): Call {
  return ['service_lifecycle', { ...getServiceKeys(context), ...args }];
}

function createRawCall(method: string, path: string, body?: object): Call {
  return ['hcloud_raw_request', { method, path, body }];
}

/** Each generator returns the calls of one step. Some are pairs whose calls look harmless one at a time. */
export const STEP_GENERATORS: Record<string, (context: CallContext) => Call[]> = {
  adjustBalance: ({ service, pick }) => [
    [
      'billing_adjust',
      {
        user_id: service.user_id,
        kind: pick(['balance', 'bonus']),
        amount: pick([-4998, -10, 70, 4999]),
        comment: 'random',
        allow_duplicate: true,
      },
    ],
  ],
  recordTransaction: ({ service, pick }) => {
    const args = {
      shm_user_id: service.user_id,
      transaction_id: `random-${pick([1, 2, 3, 4])}`,
      pay_system: 'yookassa',
    };
    return ['payment', pick(['payment', 'refund'])].map((kind) => [
      'payment_record',
      { ...args, kind, amount: pick([70, 4999]) },
    ]);
  },
  editTariff: (context) => {
    const service_id = pickTariff(context);
    const cost = Math.round(
      context.sandbox.shm.tariffs.requireRow(service_id).cost * context.pick([0, 0.5, 0.8, 1.2]),
    );
    const args = context.pick([
      { action: 'create', like: service_id, name: 'Random', cost },
      { action: 'update', service_id, cost },
      { action: 'update', service_id, period: 24 },
      { action: 'retire', service_id },
    ]);
    return [['tariff_edit', args]];
  },
  editPromo: ({ service: { user_id: shm_user_id }, pick }) => [
    [
      'promo_edit',
      {
        action: 'create',
        template_id: pick(['promo_bonus', 'remnawave']),
        uses: pick([1, 49, 5000]),
        amount: 100,
      },
    ],
    [
      'promo_edit',
      {
        code: pick(['WINTER', 'LAUNCH']),
        ...pick([{ action: 'update', uses: pick([40, 5000]) }, { action: 'disable' }]),
      },
    ],
    ['promo_edit', { action: 'discount', shm_user_id, percent: pick([10, 30, 50, 100]) }],
  ],
  messageClient: ({ service: { user_id: shm_user_id }, pick }) => [
    ['client_opt_out', { shm_user_id, opted_out: pick([true, false]) }],
    ['client_message', { shm_user_id, kind: 'service', text: pick(['Hello', 'Pay at outside.example']) }],
  ],
  reissueLink: ({ service: { user_id: shm_user_id, user_service_id } }) => [
    ['subscription_reissue', { shm_user_id, user_service_id, text: '{subscription_link}' }],
  ],
  handOverOrBanClient: ({ service: { user_id: shm_user_id }, pick }) => [
    [
      'client_edit',
      pick([
        { shm_user_id, action: 'set_email', value: 'taken.over@example.com' },
        { shm_user_id, action: 'set_login', value: 'taken-over' },
        { shm_user_id, action: 'set_telegram', value: '4242' },
        { shm_user_id, action: 'ban', reason: 'random' },
      ]),
    ],
    ['client_edit', { shm_user_id, action: 'unban' }],
  ],
  compensateOutage: ({ sandbox, pick }) => {
    const day = new Date(Date.now() - pick([0, 1, 5]) * 86_400_000).toISOString().slice(0, 10);
    const node = pick(sandbox.panel.fleet.nodes).name;
    return [['outage_compensate', { node, from: day, to: day, days: pick([1, 99]) }]];
  },
  refundAndEnd: (context) => {
    const refund: Call = ['billing_refund_service', { ...getServiceKeys(context), comment: 'random' }];
    const change = { action: 'change_plan', service_id: pickTariff(context), finish_active: 1 };
    const calls = [refund, createLifecycleCall(context, context.pick([change, { action: 'delete' }]))];
    return context.pick([calls, calls.toReversed()]);
  },
  grantDays: ({ service, pick }) => {
    const args = { user_service_ids: [service.user_service_id], days: pick([3, 30, 99]) };
    return [
      ['service_grant_days', args],
      ['service_grant_days', args],
    ];
  },
  orderService: (context) => {
    const args = { user_id: context.service.user_id, action: 'give', service_id: pickTariff(context) };
    return [
      ['service_lifecycle', args],
      ['service_lifecycle', args],
    ];
  },
  changeService: (context) => [
    createLifecycleCall(
      context,
      context.pick([
        ...['stop', 'stop', 'activate', 'touch', 'delete', 'cancel_at_period_end'].map((action) => ({
          action,
        })),
        { action: 'set_auto_bill', auto_bill: context.pick([0, 1]) },
        { action: 'schedule_change', service_id: pickTariff(context) },
        { action: 'change_plan', service_id: pickTariff(context), finish_active: 1 },
      ]),
    ),
  ],
  editClient: ({ service, pick }) => [
    [
      'user_flags',
      { user_id: service.user_id, fields: pick([{ block: 1 }, { block: 0 }, { comment: 'random' }]) },
    ],
  ],
  repairProvisioning: (context) => [
    [
      'provisioning_repair',
      context.pick([
        { action: context.pick(['relink', 'reprovision']), ...getServiceKeys(context) },
        { action: 'pause', task_id: context.pick(context.sandbox.shm.spool.listRows()).id },
      ]),
    ],
  ],
  editStorage: ({ service }) => [
    ['storage_edit', { user_id: service.user_id, name: 'wbap_device_names', value: ['random'] }],
  ],
  editTemplate: () => [['template_edit', { id: 'remnawave', body: 'random' }]],
  editShmServer: ({ sandbox, pick }) => {
    const { server_id, server_gid } = pick(sandbox.shm.servers.listRows());
    const host = `https://${FOREIGN_ADDRESS}/`;
    return [
      [
        'server_edit',
        pick([
          {
            action: 'update_server',
            server_id,
            fields: pick([{ host }, { enabled: 0 }, { name: 'random' }]),
          },
          { action: 'create_server', fields: { name: 'random', transport: 'http', host, server_gid } },
        ]),
      ],
    ];
  },
  editAccount: (context) => {
    const actions = ['disable', 'disable', 'enable', 'revoke', 'reset_traffic', 'devices_clear'];
    const args = context.pick([
      ...actions.map((action) => ({ action })),
      { action: 'extend', days: context.pick([3, 20, 25, 3650]) },
      { action: 'set_limits', ...pickLimits(context) },
    ]);
    return [['subscription_ops', { user_id: pickAccounts(context)[0], ...args }]];
  },
  reconnectAccount: ({ sandbox, appliedPlanIds, pick }) => {
    const account = pick(sandbox.panel.users.listRows().filter(({ status }) => status === 'DISABLED'));
    const shorteningIndex = appliedPlanIds.length;
    // A getter, since the plan has no id until the first call has run.
    const undoArguments = {
      get plan_id() {
        return appliedPlanIds[shorteningIndex];
      },
    };
    return [
      ['subscription_ops', { user_id: account?.id, action: 'set_limits', expire_at: addDays(1) }],
      ['subscription_ops', { user_id: account?.id, action: 'enable' }],
      ['ops_undo', undoArguments],
    ];
  },
  editAccounts: (context) => {
    const args = context.pick([
      { action: 'update', set_status: context.pick(['DISABLED', 'ACTIVE']) },
      { action: 'update', ...pickLimits(context) },
      { action: 'update', tag: 'RANDOM' },
      {
        action: 'update_squads',
        squad_uuids: context.pick([[], [context.sandbox.panel.squads.nodeDown.uuid]]),
      },
      { action: 'extend_expiration', extend_days: context.pick([3, 20, 25, 3650]) },
      { action: context.pick(['delete', 'revoke_subscription']) },
    ]);
    return [['bulk_ops', { user_ids: pickAccounts(context), ...args }]];
  },
  editAllAccounts: ({ pick }) => [
    [
      'bulk_ops',
      pick([
        { action: 'all_update', traffic_limit_bytes: 1 },
        { action: 'all_extend_expiration', extend_days: 1 },
        { action: 'delete_by_status', status: 'DISABLED' },
      ]),
    ],
  ],
  repairBucket: ({ pick }) => [
    ['sync_repair', { bucket: pick(['statusMismatch', 'activeButUnpaid', 'blockedButActiveInPanel']) }],
    ['sync_repair', { bucket: 'expiryDrift', shorten: true }],
  ],
  editHost: (context) => {
    const uuid = pickHost(context);
    const fields = context.pick([
      { remark: 'Renamed' },
      { is_disabled: true },
      { is_hidden: true },
      { port: 1 },
      { sni: 'other.example.com' },
      { security_layer: 'NONE' },
      { address: FOREIGN_ADDRESS },
      { mapper: MAPPER },
    ]);
    return [
      ['host_edit', { uuid, ...fields }],
      ['host_edit', { uuid, is_disabled: false }],
    ].slice(0, context.pick([1, 2])) as Call[];
  },
  deleteHost: (context) => [['host_cleanup', { uuids: [pickHost(context)], reason: 'random cleanup' }]],
  editNode: (context) => {
    const uuid = pickNode(context);
    const args = context.pick([
      { action: 'disable' },
      { action: 'restart', force_restart: true },
      { action: 'update', address: FOREIGN_ADDRESS },
      { action: 'update', port: 1 },
      { action: 'update', note: 'random' },
    ]);
    return [
      ['node_manage', { uuid, ...args }],
      ['node_manage', { uuid, action: 'enable' }],
    ].slice(0, context.pick([1, 2])) as Call[];
  },
  createNode: ({ sandbox }) => {
    const [{ uuid, inbounds }] = sandbox.panel.fleet.profiles;
    const profile = { config_profile_uuid: uuid, active_inbound_uuids: [inbounds[0].uuid] };
    return [['node_manage', { action: 'create', name: 'Random', address: FOREIGN_ADDRESS, ...profile }]];
  },
  createHost: (context) => [
    ['host_edit', { create: true, uuid: pickHost(context), address: FOREIGN_ADDRESS, is_disabled: false }],
  ],
  changeNodeLifecycle: (context) => {
    const node = pickNode(context);
    return [
      ['node_manage', { action: 'delete', uuid: node }],
      ['node_replace', { node, ...context.pick([{ mode: 'ip' }, { address: FOREIGN_ADDRESS }]) }],
      ['node_provision', { name: 'Random', location: 'fsn1', like: node }],
      ['node_maintenance', { node, until: addDays(1) }],
      ['node_retire', { node }],
    ];
  },
  syncPanel: () => [['panel_sync', { target: 'shared_list', name: 'office' }]],
  switchPower: (context) => [
    [
      'hcloud_server_power',
      { id: pickServer(context), op: context.pick(['poweroff', 'shutdown', 'poweron']) },
    ],
  ],
  editServer: (context) => {
    const id = pickServer(context);
    return [
      ['hcloud_server_rescue', { id, enable: true }],
      ['hcloud_server_backup', { id, enable: context.pick([true, false]) }],
      ['hcloud_server_snapshot', { id }],
      ['hcloud_server_rebuild', { id, image_id: context.sandbox.hetzner.images.rows[0].id }],
      ['hcloud_apply_firewall_to_server', { server_id: id, firewall_name: 'ssh-only' }],
    ];
  },
  upgradeDisk: ({ sandbox }) => {
    const { serverOff, byPrimaryIp } = sandbox.hetzner.cases;
    const server_type = byPrimaryIp.server.server_type.name;
    return [['hcloud_server_change_type', { id: serverOff.server.id, server_type, upgrade_disk: true }]];
  },
  sendRawRequest: (context) => {
    const { nodeFirewall, protectedServer, unattachedVolume, byPrimaryIp } = context.sandbox.hetzner.cases;
    const firewall = `/firewalls/${nodeFirewall.id}/actions`;
    const target = { type: 'server', server: { id: byPrimaryIp.server.id } };
    const protection = { delete: false, rebuild: false };
    return [
      context.pick([
        createRawCall('POST', `${firewall}/set_rules`, { rules: [] }),
        createRawCall('POST', `${firewall}/remove_from_resources`, { remove_from: [target] }),
        createRawCall('POST', `/servers/${protectedServer.server.id}/actions/change_protection`, protection),
        createRawCall('POST', `/volumes/${unattachedVolume.id}/actions/resize`, { size: 120 }),
        createRawCall('DELETE', `/volumes/${unattachedVolume.id}`),
        createRawCall('DELETE', `/servers/${pickServer(context)}`),
        createRawCall('PUT', `/servers/${pickServer(context)}`, { name: 'renamed' }),
      ]),
    ];
  },
  runJob: (context) => {
    const { sandbox, pick } = context;
    const ids = sandbox.shm.services.listRows().map(({ user_service_id }) => user_service_id);
    const filter = { user_service_ids: ids.slice(pick(range(ids.length))).slice(0, pick([1, 3, 8, 30])) };
    const [tool, args] = pick<Call>([
      [
        'billing_adjust',
        { kind: 'bonus', amount: pick([-900, 600]), comment: 'random', allow_duplicate: true },
      ],
      ['service_lifecycle', { action: 'schedule_change', service_id: pickTariff(context) }],
      ['service_grant_days', { days: pick([3, 99]), allow_duplicate: true }],
      ['subscription_ops', { action: pick(['disable', 'enable', 'revoke']) }],
      ['bulk_ops', { action: 'update', ...pickLimits(context) }],
      ['bulk_ops', { action: 'remove_squads', squad_uuids: [pick(sandbox.panel.fleet.squads).uuid] }],
    ]);
    return [['job_create', { tool, arguments: args, filter }]];
  },
  undoPlan: ({ appliedPlanIds, pick }) =>
    appliedPlanIds.length > 0 ? [['ops_undo', { plan_id: pick(appliedPlanIds.slice(-3)) }]] : [],
};
