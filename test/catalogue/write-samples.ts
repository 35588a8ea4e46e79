import type { Sandbox } from '../../src/sandbox/sandbox.js';

/** Returns the arguments of calls that are applied in order. Each targets a record with secrets where one exists. */
type WriteSample = (sandbox: Sandbox) => object[];

const comment = 'Sample';

const SHM_SAMPLES: Record<string, WriteSample> = {
  // This client's settings hold an OTP secret, a passkey and a saved card.
  billing_adjust: ({ cases }) => [
    { user_id: cases.quotaExhausted.userId, kind: 'balance', amount: 17, comment },
  ],
  client_message: ({ cases: { healthy } }) => [
    { shm_user_id: healthy.userId, kind: 'service', text: '{name}, until {expiry}: {subscription_link}' },
  ],
  subscription_reissue: ({ cases: { healthy } }) => [
    { shm_user_id: healthy.userId, user_service_id: healthy.userServiceId, text: '{subscription_link}' },
  ],
  payment_record: ({ cases }) => [
    {
      shm_user_id: cases.quotaExhausted.userId,
      kind: 'payment',
      transaction_id: 'sample-0001',
      amount: 17,
      pay_system: 'yookassa',
    },
  ],
  client_edit: ({ cases: { healthy } }) => [
    { shm_user_id: healthy.userId, action: 'set_telegram', value: '4242' },
    { shm_user_id: healthy.userId, action: 'ban', reason: 'Fraud' },
  ],
  tariff_edit: ({ shm, cases }) => {
    const { service_id } = shm.services.requireRow(cases.healthy.userServiceId);
    return [
      { action: 'create', like: service_id, name: comment, cost: 5000 },
      { action: 'update', service_id, cost: 4000 },
    ];
  },
  promo_edit: ({ cases }) => [
    { action: 'create', template_id: 'notify_admin', shm_user_id: cases.quotaExhausted.userId },
    { action: 'disable', code: 'SUMMER' },
    { action: 'discount', shm_user_id: cases.quotaExhausted.userId, percent: 15 },
  ],
  client_opt_out: ({ cases }) => [{ shm_user_id: cases.healthy.userId }],
  user_flags: ({ cases }) => [{ user_id: cases.quotaExhausted.userId, fields: { block: 1 } }],
  billing_refund_service: ({ cases: { healthy } }) => [
    { user_id: healthy.userId, user_service_id: healthy.userServiceId, comment },
  ],
  service_lifecycle: ({ cases: { healthy } }) => [
    { action: 'stop', user_id: healthy.userId, user_service_id: healthy.userServiceId },
  ],
  service_grant_days: ({ cases }) => [{ user_service_ids: [cases.healthy.userServiceId], days: 3 }],
  template_edit: () => [{ id: 'notify_admin', body: 'bot654321:EXAMPLE-new-token' }],
  server_edit: ({ shm }) => {
    const server = shm.servers.listRows().find(({ name }) => name === 'Old panel')!;
    const { server_id } = shm.servers.updateRow(server, { services_count: 0 });
    return [
      { action: 'update_server', server_id, settings: { token: 'EXAMPLE-new-token' } },
      { action: 'delete_server', server_id },
    ];
  },
  storage_edit: ({ cases: { healthy } }) => [
    { user_id: healthy.userId, name: `vpn_mrzb_${healthy.userServiceId}`, value: { comment } },
  ],
  provisioning_repair: ({ cases: { staleStoredLink, fakeSuccess, pausedTask }, shm }) => [
    { action: 'relink', user_id: staleStoredLink.userId, user_service_id: staleStoredLink.userServiceId },
    { action: 'reprovision', user_id: fakeSuccess.userId, user_service_id: fakeSuccess.userServiceId },
    { action: 'resume', task_id: shm.spool.findRows('user_id', pausedTask.userId)[0].id },
  ],
};

const PANEL_SAMPLES: Record<string, WriteSample> = {
  subscription_ops: ({ cases: { healthy } }) => [
    { action: 'extend', user_id: healthy.panelUserId, days: 3 },
    { action: 'revoke', user_id: healthy.panelUserId },
    { action: 'devices_clear', user_id: healthy.panelUserId },
  ],
  bulk_ops: ({ panel }) => {
    const user_ids = panel.users.listRows().map(({ id }) => id);
    return [
      { action: 'extend_expiration', user_ids, extend_days: 1 },
      { action: 'revoke_subscription', user_ids },
    ];
  },
  sync_repair: ({ cases }) => [{ bucket: 'statusMismatch', ids: [cases.panelDisabled.userServiceId] }],
  node_manage: ({ panel: { fleet } }) => {
    const [node] = fleet.nodes;
    node.settings = { proxyUrl: 'socks5://user:EXAMPLE-password@proxy.example.com:1080' };
    return [{ action: 'disable', uuid: node.uuid }];
  },
  host_edit: ({ panel }) => [
    { uuid: panel.fleet.hosts.find(({ finalMask }) => finalMask)!.uuid, remark: comment },
    { uuid: panel.fleet.hosts.find(({ finalMask }) => finalMask)!.uuid, create: true, remark: 'Clone' },
  ],
  host_cleanup: ({ panel }) => {
    const host = panel.fleet.hosts.find(({ finalMask }) => finalMask)!;
    host.isDisabled = true;
    return [{ uuids: [host.uuid], reason: comment }];
  },
  panel_sync: ({ panel: { fleet } }) => {
    // The seeded plugin references this list, and is not pushed while it is missing.
    fleet.sharedLists.push({ name: 'partners', type: 'ipList', items: ['203.0.113.201'] });
    return [{ target: 'plugin', uuid: fleet.plugins[0].uuid }];
  },
};

type HetznerCases = Sandbox['hetzner']['cases'];

const createHetznerSample =
  (getArgs: (cases: HetznerCases) => object): WriteSample =>
  ({ hetzner }) => [getArgs(hetzner.cases)];
const createServerSample = (args: object = {}) =>
  createHetznerSample(({ serverWithoutNode }) => ({ id: serverWithoutNode.id, ...args }));
/** Hetzner starts a server after a type change. The sample stops it again, because the undo requires that. */
const createTypeChangeSample =
  (args: object): WriteSample =>
  ({ hetzner }) => {
    hetzner.onPowerChange = (server) => hetzner.stopServer(server);
    return [{ id: hetzner.cases.serverOff.server.id, ...args }];
  };
const toFirewallTargets = ({ id }: { id: number }) => [{ type: 'server', server: { id } }];

const RECORD_SET = { id_or_name: 'example.com', rr_name: 'de1', rr_type: 'A' };
const records = [{ value: '192.0.2.99' }];

const HETZNER_SAMPLES: Record<string, WriteSample> = {
  hcloud_server_power: createServerSample({ op: 'poweroff' }),
  hcloud_server_rescue: createServerSample({ enable: true }),
  hcloud_server_backup: createServerSample({ enable: true }),
  hcloud_server_snapshot: createServerSample(),
  hcloud_server_rebuild: createServerSample({ image_name: 'debian-12' }),
  hcloud_server_change_type: createTypeChangeSample({ server_type: 'cx43' }),
  hcloud_apply_firewall_to_server: createHetznerSample(({ serverWithoutNode, sshOnlyFirewall }) => ({
    server_id: serverWithoutNode.id,
    firewall_id: sshOnlyFirewall.id,
  })),
  hcloud_raw_request: createHetznerSample(({ serverWithoutNode }) => ({
    method: 'POST',
    path: `/servers/${serverWithoutNode.id}/actions/reset_password`,
  })),

  hcloud_create_server: () => [
    {
      body: {
        name: 'sample',
        server_type: 'cx23',
        image: 'debian-12',
        location: 'fsn1',
        user_data: 'EXAMPLE',
      },
    },
  ],
  hcloud_update_server: createServerSample({ body: { name: 'sample' } }),
  hcloud_delete_server: createServerSample(),
  hcloud_server_poweron_action: createHetznerSample(({ serverOff }) => ({ id: serverOff.server.id })),
  hcloud_server_poweroff_action: createServerSample(),
  hcloud_server_reboot_action: createServerSample(),
  hcloud_server_reset_action: createServerSample(),
  hcloud_server_shutdown_action: createServerSample(),
  hcloud_server_rebuild_action: createServerSample({ body: { image: 'debian-12' } }),
  hcloud_server_change_type_action: createTypeChangeSample({
    body: { server_type: 'cx43', upgrade_disk: false },
  }),
  hcloud_server_create_image_action: createServerSample({ body: { description: comment } }),
  hcloud_server_enable_backup_action: createServerSample(),
  hcloud_server_disable_backup_action: createHetznerSample(({ byPrimaryIp }) => ({
    id: byPrimaryIp.server.id,
  })),
  hcloud_server_enable_rescue_action: createServerSample({ body: { type: 'linux64' } }),
  hcloud_server_disable_rescue_action: createHetznerSample(({ serverWithoutNode }) => {
    serverWithoutNode.rescue_enabled = true;
    return { id: serverWithoutNode.id };
  }),
  hcloud_server_reset_password_action: createServerSample(),
  hcloud_server_request_console_action: createServerSample(),
  hcloud_server_change_protection_action: createServerSample({ body: { delete: true, rebuild: true } }),
  hcloud_create_firewall: () => [{ body: { name: 'sample' } }],
  hcloud_delete_firewall: createHetznerSample(({ sshOnlyFirewall }) => ({ id: sshOnlyFirewall.id })),
  hcloud_firewall_set_rules_action: createHetznerSample(({ nodeFirewall }) => ({
    id: nodeFirewall.id,
    body: { rules: [] },
  })),
  hcloud_firewall_apply_to_resources_action: createHetznerSample(
    ({ sshOnlyFirewall, serverWithoutNode }) => ({
      id: sshOnlyFirewall.id,
      body: { apply_to: toFirewallTargets(serverWithoutNode) },
    }),
  ),
  hcloud_firewall_remove_from_resources_action: createHetznerSample(({ nodeFirewall, byPrimaryIp }) => ({
    id: nodeFirewall.id,
    body: { remove_from: toFirewallTargets(byPrimaryIp.server) },
  })),
  hcloud_create_volume: () => [{ body: { name: 'sample', size: 10, location: 'fsn1' } }],
  hcloud_volume_resize_action: createHetznerSample(({ unattachedVolume }) => ({
    id: unattachedVolume.id,
    body: { size: 110 },
  })),
  hcloud_delete_volume: createHetznerSample(({ unattachedVolume }) => ({ id: unattachedVolume.id })),
  hcloud_delete_floating_ip: createHetznerSample(({ unassignedFloatingIp }) => ({
    id: unassignedFloatingIp.id,
  })),
  hcloud_delete_primary_ip: createHetznerSample(({ unassignedPrimaryIp }) => ({
    id: unassignedPrimaryIp.id,
  })),
  hcloud_create_primary_ip: () => [{ body: { name: 'sample', type: 'ipv4', location: 'fsn1' } }],
  hcloud_primary_ip_assign_action: ({ hetzner }) => {
    const { id } = hetzner.addServer({ name: 'sample', status: 'off', ipv4: null });
    return [{ id: hetzner.cases.unassignedPrimaryIp.id, body: { assignee_type: 'server', assignee_id: id } }];
  },
  hcloud_primary_ip_unassign_action: ({ hetzner }) => [
    { id: hetzner.findPrimaryIp(hetzner.cases.serverOff.server, 'ipv4')!.id },
  ],
  hcloud_post_zone_rrsets: () => [
    { id_or_name: 'example.com', body: { name: 'sample', type: 'A', records } },
  ],
  hcloud_zone_rrset_set_records_action: () => [{ ...RECORD_SET, body: { records } }],
  hcloud_delete_zone_rrset: () => [RECORD_SET],
  hcloud_delete_image: createHetznerSample(({ oldSnapshot }) => ({ id: oldSnapshot.id })),
};

export const WRITE_SAMPLES = { ...SHM_SAMPLES, ...PANEL_SAMPLES, ...HETZNER_SAMPLES };
