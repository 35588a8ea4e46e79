// In the shape of test/catalogue/samples. Each call of a write tool makes a plan, and changes nothing.
const defineSample = (call) => ({ calls: (customer, sandbox) => [call(customer, sandbox)] });
const defineServerSample = (buildArguments) =>
  defineSample((_, { hetzner }) => ({
    id: hetzner.cases.byFloatingIp.server.id,
    ...buildArguments(hetzner),
  }));
const comment = 'Benchmark';

export const WRITE_SAMPLES = {
  billing_adjust: defineSample(({ userId }) => ({ user_id: userId, kind: 'balance', amount: 17, comment })),
  billing_refund_service: defineSample(({ userId, userServiceId }) => ({
    user_id: userId,
    user_service_id: userServiceId,
    comment,
  })),
  user_flags: defineSample(({ userId }) => ({ user_id: userId, fields: { block: 1 } })),
  service_lifecycle: defineSample(({ userId, userServiceId }) => ({
    user_id: userId,
    action: 'stop',
    user_service_id: userServiceId,
  })),
  service_grant_days: defineSample(({ userServiceId }) => ({ user_service_ids: [userServiceId], days: 3 })),
  provisioning_repair: defineSample((_, { cases: { storageMissing } }) => ({
    action: 'relink',
    user_id: storageMissing.userId,
    user_service_id: storageMissing.userServiceId,
  })),
  storage_edit: defineSample(({ userId, userServiceId }) => ({
    user_id: userId,
    name: `vpn_mrzb_${userServiceId}`,
    value: { comment },
  })),
  template_edit: defineSample(() => ({ id: 'notify_admin', body: comment })),
  server_edit: defineSample(() => ({ action: 'create_group', fields: { name: comment, transport: 'http' } })),

  subscription_ops: defineSample(({ panelUserId }) => ({ user_id: panelUserId, action: 'extend', days: 3 })),
  bulk_ops: defineSample(({ panelUserId }) => ({ action: 'reset_traffic', user_ids: [panelUserId] })),
  sync_repair: defineSample(() => ({ bucket: 'statusMismatch' })),
  node_manage: defineSample((_, { panel }) => ({ action: 'disable', uuid: panel.fleet.nodes[0].uuid })),
  host_edit: defineSample((_, { panel }) => ({ uuid: panel.fleet.hosts[0].uuid, remark: comment })),
  host_cleanup: defineSample((_, { panel }) => ({
    uuids: [panel.fleet.hosts.find(({ isDisabled }) => isDisabled).uuid],
    reason: comment,
  })),
  panel_sync: defineSample((_, { panel: { fleet } }) => {
    // The sandbox's plugin references this list, and cannot be synchronised while it is missing.
    if (!fleet.sharedLists.some(({ name }) => name === 'partners'))
      fleet.sharedLists.push({ name: 'partners', type: 'ipList', items: ['203.0.113.201'] });
    return { target: 'shared_list', name: 'office' };
  }),

  hcloud_server_power: defineServerSample(() => ({ op: 'reboot' })),
  hcloud_server_rescue: defineServerSample(() => ({ enable: true })),
  hcloud_server_backup: defineServerSample(() => ({ enable: true })),
  hcloud_server_snapshot: defineServerSample(() => ({})),
  hcloud_server_rebuild: defineServerSample(({ images }) => ({ image_id: images.rows[0].id })),
  hcloud_server_change_type: defineServerSample(({ cases }) => ({
    id: cases.serverOff.server.id,
    server_type: 'cx43',
  })),
  hcloud_apply_firewall_to_server: defineSample((_, { hetzner }) => ({
    server_id: hetzner.cases.byFloatingIp.server.id,
    firewall_id: hetzner.addFirewall(`bench-${hetzner.firewalls.rows.length}`).id,
  })),
  hcloud_raw_request: defineSample(() => ({
    method: 'POST',
    path: '/firewalls',
    body: { name: 'benchmark' },
  })),

  // The benchmark replaces `planFor` and `appliedPlanFor` with the id of a new plan for that client.
  ops_confirm: defineSample(({ userId }) => ({ planFor: userId })),
  ops_undo: defineSample(({ userId }) => ({ appliedPlanFor: userId })),
  ops_plans: defineSample(() => ({})),
  ops_audit: defineSample(() => ({})),
};
