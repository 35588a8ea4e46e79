import type { NextCall } from '../../../toolkit/index.js';
import { findFailedTask } from './classification.js';
import type { ServiceDiagnosis } from './provisioning-diagnoser.js';
import { hasEarlyPanelExpiry } from './diagnosis-warnings.js';
import { getTemplateId } from './tasks.js';
import type { Verdict } from './verdicts.js';

const MAX_REPAIR_SUGGESTIONS = 3;

/** Faults with a common cause, such as a template or an outage, that may affect other clients too. */
const SYSTEMIC_VERDICTS = new Set<Verdict>([
  'fake_success',
  'provisioning_never_succeeded',
  'panel_user_missing',
  'panel_user_disabled',
  'panel_user_expired',
  'no_spool_task',
]);

/** Their repair does not depend on the account's owner. */
const OWNER_INDEPENDENT_VERDICTS = new Set<Verdict>([
  'provisioning_stuck',
  'provisioning_paused',
  'payment_not_applied',
]);

/** Suggests calls for the services that have `verdict`: repairs first, then an inspection. */
export function suggestNextCalls(verdict: Verdict, diagnosed: readonly ServiceDiagnosis[]): NextCall[] {
  if (verdict === 'indeterminate')
    return [createNextCall('platform_probe', { refresh: true }, 'See which system is failing')];
  const affected = diagnosed
    .filter((diagnosis) => diagnosis.verdict === verdict)
    .slice(0, MAX_REPAIR_SUGGESTIONS);
  return [
    ...affected.flatMap((diagnosis) => suggestRepair(diagnosis) ?? []),
    ...affected.slice(0, 1).flatMap((diagnosis) => suggestInspection(diagnosis) ?? []),
    ...(SYSTEMIC_VERDICTS.has(verdict)
      ? [createNextCall('sync_audit', {}, 'Find other clients with the same fault')]
      : []),
  ];
}

function suggestRepair(diagnosed: ServiceDiagnosis): NextCall | undefined {
  const { user_id, user_service_id, status } = diagnosed.service;
  const service = { user_id, user_service_id };
  if (
    diagnosed.accounts?.length &&
    !diagnosed.isOwnerConfirmed &&
    !OWNER_INDEPENDENT_VERDICTS.has(diagnosed.verdict)
  )
    return undefined;
  switch (diagnosed.verdict) {
    case 'fake_success':
    case 'provisioning_never_succeeded':
    case 'panel_user_missing':
    case 'no_spool_task':
      return diagnosed.hasCreateEvent
        ? createNextCall(
            'provisioning_repair',
            { action: 'reprovision', ...service },
            'Have SHM create the account again',
          )
        : undefined;
    case 'provisioning_stuck':
    case 'provisioning_paused': {
      const task = findFailedTask(diagnosed);
      // A task that has never run waits for SHM's worker, and a retry would change nothing.
      return task && task.status !== 'NEW'
        ? createNextCall('provisioning_repair', { action: 'retry', task_id: task.id }, 'Run the task again')
        : undefined;
    }
    case 'storage_missing':
    case 'stored_link_stale':
      return createNextCall(
        'provisioning_repair',
        { action: 'relink', ...service },
        "Store the account's current link in SHM",
      );
    case 'panel_user_disabled':
    case 'panel_user_expired':
      return createNextCall(
        'sync_repair',
        { bucket: 'statusMismatch', ids: [user_service_id] },
        'Synchronise the account with billing',
      );
    case 'quota_exhausted':
      return createNextCall(
        'subscription_ops',
        { action: 'reset_traffic', user_id: diagnosed.accounts?.[0]?.id },
        'Only if the customer is due more traffic',
      );
    case 'ok':
      return hasEarlyPanelExpiry(diagnosed)
        ? createNextCall(
            'sync_repair',
            { bucket: 'expiryDrift', ids: [user_service_id] },
            'Give the account the days that are paid for',
          )
        : undefined;
    case 'payment_not_applied':
      return createNextCall(
        'service_lifecycle',
        { action: status === 'BLOCK' ? 'activate' : 'touch', ...service },
        'Spend the balance on the service',
      );
    default:
      return undefined;
  }
}

function suggestInspection(diagnosis: ServiceDiagnosis): NextCall | undefined {
  const { verdict, service, accounts, connectivity } = diagnosis;
  const [client, account] = [{ shm_user_id: service.user_id }, { user_id: accounts?.[0]?.id }];
  switch (verdict) {
    case 'ok':
    case 'not_a_vpn_service':
    case 'panel_worker_down':
      return undefined;
    case 'no_squad':
      return createNextCall('squads_read', {}, 'Choose a squad, then add it with bulk_ops update_squads');
    case 'no_reachable_node': {
      const [node] = connectivity?.reach?.granted ?? [];
      return node
        ? createNextCall('node_diagnose', { node: node.uuid }, 'See why its node is down')
        : createNextCall('squads_read', {}, 'See why its squads grant no node');
    }
    case 'hosts_lead_to_dead_nodes':
    case 'node_outbound_blocked': {
      const [deadNode] = connectivity?.reach?.routes.flatMap(({ nodes }) => nodes) ?? [];
      const node = verdict === 'node_outbound_blocked' ? connectivity?.blockedNodeUuids?.[0] : deadNode?.uuid;
      return createNextCall('node_diagnose', { node }, "See the fault of its hosts' node");
    }
    case 'host_address_mismatch':
      return createNextCall('infra_map', {}, 'Compare the addresses of the hosts and the nodes');
    case 'no_enabled_host':
      return createNextCall('infra_map', {}, 'See which inbounds lack a host');
    case 'quota_exhausted':
      return createNextCall('traffic_stats', account, 'See where the traffic went');
    case 'device_limit_reached':
      return createNextCall('subscription_inspect', account, 'See the devices; subscription_ops removes one');
    case 'service_inactive':
    case 'payment_not_applied':
      return createNextCall('billing_ledger', client, 'See what was paid and charged');
    default:
      return (
        suggestTemplateInspection(diagnosis) ??
        createNextCall('service_inspect', client, 'See the services and their tasks')
      );
  }
}

function suggestTemplateInspection(diagnosed: ServiceDiagnosis): NextCall | undefined {
  const task = findFailedTask(diagnosed);
  if (!task?.error) return undefined;
  const id = getTemplateId(task);
  return id
    ? createNextCall('template_read', { id }, 'See the template that failed')
    : createNextCall('server_inventory', {}, "Find the task's server and its template, for template_read");
}

function createNextCall(tool: string, args: NextCall['arguments'], why: string): NextCall {
  return { tool, arguments: args, why };
}
