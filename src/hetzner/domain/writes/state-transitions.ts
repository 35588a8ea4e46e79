import { isEqual, omitBy, pick } from 'es-toolkit';
import type { ApiOperation } from '../../api/operations/operations.js';
import type { Fields, WriteContext } from '../state/change.js';
import { getField, matchesExpected, parseReference } from '../state/resource-state.js';

/** A write's expected state and its inverse. Without `getExpectedState`, only its actions verify it. */
export interface StateTransition {
  getExpectedState?: (context: WriteContext) => Fields | null;
  /** Further changes that the plan shows, but that do not decide whether the write took effect. */
  impliedState?: Fields;
  /** The state changes some time after the action succeeds. */
  isEventuallyConsistent?: true;
  /** `buildBody` returns undefined when this particular write cannot be undone. */
  undo?: { operation: string; buildBody: (context: WriteContext) => Fields | undefined };
}

function defineUndo(
  operation: string,
  buildBody: (context: WriteContext) => Fields | undefined = () => ({}),
): StateTransition['undo'] {
  return { operation, buildBody };
}

/** For an operation whose body fields have the same names as the resource's fields. */
function defineFieldUpdate(name: string): StateTransition {
  return {
    getExpectedState: ({ body }) => body,
    undo: defineUndo(name, ({ state, body }) =>
      'type' in body || 'size' in body ? undefined : pick(state, Object.keys(body)),
    ),
  };
}

/** Hetzner returns null or `[]` for fields that were never set. */
function omitUnsetFields(rows: unknown): Fields[] {
  return (rows as Fields[]).map((row) => omitBy(row, (value) => value === null || isEqual(value, [])));
}

const POWER_ON = defineUndo('server_poweron_action');

const TRANSITIONS: Record<string, StateTransition> = {
  server_poweron_action: {
    getExpectedState: () => ({ status: 'running' }),
    isEventuallyConsistent: true,
    undo: defineUndo('server_shutdown_action'),
  },
  server_poweroff_action: {
    getExpectedState: () => ({ status: 'off' }),
    isEventuallyConsistent: true,
    undo: POWER_ON,
  },
  // Its action succeeds once the signal is sent, even if the operating system ignores it.
  server_shutdown_action: {
    getExpectedState: () => ({ status: 'off' }),
    isEventuallyConsistent: true,
    undo: POWER_ON,
  },
  server_change_type_action: {
    getExpectedState: ({ body }) => ({ server_type: parseReference(body.server_type) }),
    impliedState: { status: 'running' },
    undo: defineUndo('server_change_type_action', ({ state, body }) =>
      body.upgrade_disk
        ? undefined
        : { server_type: getField(state.server_type, 'name'), upgrade_disk: false },
    ),
  },
  server_enable_backup_action: {
    getExpectedState: () => ({ backups_enabled: true }),
    undo: defineUndo('server_disable_backup_action'),
  },
  server_disable_backup_action: { getExpectedState: () => ({ backups_enabled: false }) },
  server_enable_rescue_action: {
    getExpectedState: () => ({ rescue_enabled: true }),
    undo: defineUndo('server_disable_rescue_action'),
  },
  server_disable_rescue_action: { getExpectedState: () => ({ rescue_enabled: false }) },
  server_attach_iso_action: { getExpectedState: ({ body }) => ({ iso: parseReference(body.iso) }) },
  server_detach_iso_action: { getExpectedState: () => ({ iso: null }) },
  volume_resize_action: defineFieldUpdate('volume_resize_action'),
  volume_attach_action: {
    getExpectedState: ({ body }) => pick(body, ['server']),
    undo: defineUndo('volume_detach_action'),
  },
  volume_detach_action: {
    getExpectedState: () => ({ server: null }),
    undo: defineUndo('volume_attach_action', ({ state }) => pick(state, ['server'])),
  },
  floating_ip_assign_action: {
    getExpectedState: ({ body }) => body,
    undo: defineUndo('floating_ip_assign_action', ({ state }) =>
      state.server ? pick(state, ['server']) : undefined,
    ),
  },
  floating_ip_unassign_action: {
    getExpectedState: () => ({ server: null }),
    undo: defineUndo('floating_ip_assign_action', ({ state }) => pick(state, ['server'])),
  },
  primary_ip_assign_action: {
    getExpectedState: ({ body }) => pick(body, ['assignee_id']),
    undo: defineUndo('primary_ip_unassign_action'),
  },
  primary_ip_unassign_action: {
    getExpectedState: () => ({ assignee_id: null }),
    undo: defineUndo('primary_ip_assign_action', ({ state }) =>
      pick(state, ['assignee_type', 'assignee_id']),
    ),
  },
  firewall_set_rules_action: {
    getExpectedState: ({ body }) => ({
      rules: (body.rules as Fields[]).map((rule) => ({ description: null, ...rule })),
    }),
    undo: defineUndo('firewall_set_rules_action', ({ state }) => ({ rules: omitUnsetFields(state.rules) })),
  },
  firewall_apply_to_resources_action: {
    getExpectedState: ({ state, body }) => ({
      applied_to: [...listOtherTargets(state, body.apply_to), ...(body.apply_to as Fields[])],
    }),
    undo: defineUndo('firewall_remove_from_resources_action', ({ state, body }) =>
      listOtherTargets(state, body.apply_to).length === listOtherTargets(state, []).length
        ? { remove_from: body.apply_to }
        : undefined,
    ),
  },
  firewall_remove_from_resources_action: {
    getExpectedState: ({ state, body }) => ({ applied_to: listOtherTargets(state, body.remove_from) }),
    undo: defineUndo('firewall_apply_to_resources_action', ({ body }) => ({ apply_to: body.remove_from })),
  },
  load_balancer_change_type_action: {
    getExpectedState: ({ body }) => ({ load_balancer_type: parseReference(body.load_balancer_type) }),
  },
  load_balancer_change_algorithm_action: {
    getExpectedState: ({ body }) => ({ algorithm: body }),
    undo: defineUndo('load_balancer_change_algorithm_action', ({ state }) => state.algorithm as Fields),
  },
  network_change_ip_range_action: { getExpectedState: ({ body }) => body },
  zone_change_ttl_action: defineFieldUpdate('zone_change_ttl_action'),
  zone_rrset_change_ttl_action: defineFieldUpdate('zone_rrset_change_ttl_action'),
  zone_rrset_set_records_action: {
    getExpectedState: ({ body }) => body,
    undo: defineUndo('zone_rrset_set_records_action', ({ state }) => ({
      records: omitUnsetFields(state.records),
    })),
  },
};

/** The targets of `firewall` except `excluded`, without the servers that a selector currently matches. */
function listOtherTargets(firewall: Fields, excluded: unknown): Fields[] {
  return (firewall.applied_to as Fields[])
    .map((target) => pick(target, ['type', String(target.type)]))
    .filter((target) => !(excluded as Fields[]).some((each) => matchesExpected(each, target)));
}

export function getStateTransition({ name, method }: ApiOperation): StateTransition {
  if (method === 'DELETE') return { getExpectedState: () => null };
  if (method === 'PUT') return defineFieldUpdate(name);
  if (name.endsWith('_change_protection_action'))
    return {
      getExpectedState: ({ body }) => ({ protection: body }),
      undo: defineUndo(name, ({ state }) => state.protection as Fields),
    };
  return TRANSITIONS[name] ?? {};
}
