import * as z from 'zod';
import {
  WORKER_DOWN_MESSAGE,
  WORKER_DOWN_REMEDY,
} from '../../../remna/domain/connectivity/worker-health.service.js';

interface VerdictDescription {
  says: string;
  remedy?: string;
}

/** Worst first: a client's verdict is the first of these that any of its services has. */
export const VERDICTS = {
  fake_success: {
    says: 'SHM recorded provisioning as a success, but no panel account exists.',
    remedy: "Fix the cause of the task's error, then provision the service again.",
  },
  provisioning_stuck: {
    says: 'A provisioning task is stuck or keeps failing.',
    remedy:
      "Fix the cause of the task's error, then retry it. A NEW task that never ran means SHM's worker is down.",
  },
  provisioning_paused: {
    says: 'A provisioning task is paused and will not run by itself.',
    remedy: 'Resume the task.',
  },
  provisioning_never_succeeded: {
    says: 'Provisioning was tried and never succeeded, and nothing is queued.',
    remedy: "Fix the cause of the task's error, then provision the service again.",
  },
  panel_user_missing: {
    says: 'SHM holds a link, but its panel account no longer exists.',
    remedy: 'Provision the service again and replace the stored link.',
  },
  panel_user_disabled: {
    says: 'The service is active, but its panel account is disabled.',
    remedy: 'Unless it was disabled on purpose, enable it.',
  },
  panel_user_expired: {
    says: 'The service is active, but its panel account has expired.',
    remedy: "Move the account's expiry to the service's.",
  },
  no_squad: {
    says: 'The panel account is in no squad, so it reaches no node.',
    remedy: 'Add it to a squad.',
  },
  quota_exhausted: {
    says: 'The panel account has used up its traffic.',
    remedy: 'Reset its traffic or raise its limit.',
  },
  storage_missing: {
    says: 'The panel account works, but SHM holds no link to give the customer.',
    remedy: "Store the account's link in SHM.",
  },
  stored_link_stale: {
    says: 'The link that SHM gives the customer is no longer the one of the panel account.',
    remedy: "Store the account's current link in SHM.",
  },
  no_spool_task: {
    says: 'The service is not provisioned, and SHM has no task for it in its queue or its 30 days of history.',
    remedy: "Check that the tariff's category has a CREATE event, then provision the service.",
  },
  panel_worker_down: { says: WORKER_DOWN_MESSAGE, remedy: WORKER_DOWN_REMEDY },
  no_reachable_node: {
    says: 'The account works, but none of the nodes in its squads is up.',
    remedy: 'Restore a node, or add the account to a squad that has one.',
  },
  no_enabled_host: {
    says: 'The account has live nodes, but no enabled host points at them, so its subscription is empty.',
    remedy: "Enable a host for one of the squad's inbounds.",
  },
  hosts_lead_to_dead_nodes: {
    says: 'The account has live nodes, but every host in its subscription leads to a node that is down.',
    remedy: 'Restore such a node, or enable a host that leads to a live one.',
  },
  node_outbound_blocked: {
    says: "The account can connect, but Hetzner firewalls close its nodes' outbound traffic, so nothing loads.",
    remedy: "Remove the firewalls' outbound rules, or allow outbound TCP and UDP.",
  },
  payment_not_applied: {
    says: 'The balance covers the service, but SHM has not spent it.',
    remedy:
      'Activate the service. SHM does not when auto_bill is off, or while another service is in PROGRESS.',
  },
  device_limit_reached: {
    says: 'The account works on its known devices. The panel refuses a new one; if `devices.enforced` is null, it may not.',
    remedy: 'Remove a device or raise the limit.',
  },
  indeterminate: { says: 'Something that the verdict depends on is unknown; see warnings and degraded.' },
  host_address_mismatch: {
    says: "No host in the subscription has its node's address. They may be working relays or a CDN; otherwise the account cannot connect.",
    remedy: "Correct the hosts' addresses, or add a relay's address to the node's IPs in the panel.",
  },
  provisioning_in_progress: {
    says: 'Provisioning is queued and not yet overdue.',
    remedy: 'Ask again in a minute.',
  },
  service_inactive: { says: 'The service is unpaid, stopped or removed, so it should not work.' },
  client_blocked: {
    says: 'The client is blocked in SHM and cannot sign in. `services` shows whether the VPN works.',
    remedy:
      'client_timeline shows a ban and its reason, and client_edit lifts it. user_flags lifts any other block.',
  },
  ok: { says: 'No check found a fault. `unchecked` names what was not checked; see `warnings` too.' },
  not_a_vpn_service: {
    says: 'This tariff gets no panel account: it is an add-on, or another product such as WireGuard, which was not checked.',
    remedy:
      'If it should get one, bind a CREATE event to its category, and list that in HQ_MCP_PANEL_CATEGORIES.',
  },
  no_active_service: { says: 'The client has no service.' },
} as const satisfies Record<string, VerdictDescription>;

export type Verdict = keyof typeof VERDICTS;

const VERDICTS_BY_SEVERITY = Object.keys(VERDICTS) as Verdict[];

export const VERDICT = z.lazy(() => z.enum(VERDICTS_BY_SEVERITY));

export const EXPLAINED_VERDICT = z.lazy(() =>
  z.object({ verdict: VERDICT, summary: z.string(), remedy: z.string().optional() }),
);

export function selectWorstVerdict(verdicts: readonly Verdict[]): Verdict {
  return VERDICTS_BY_SEVERITY.find((verdict) => verdicts.includes(verdict)) ?? 'no_active_service';
}

export function compareSeverity(a: { verdict: Verdict }, b: { verdict: Verdict }): number {
  return VERDICTS_BY_SEVERITY.indexOf(a.verdict) - VERDICTS_BY_SEVERITY.indexOf(b.verdict);
}

export function explainVerdict<V extends Verdict>(
  verdict: V,
): z.infer<typeof EXPLAINED_VERDICT> & { verdict: V } {
  const { says, remedy }: VerdictDescription = VERDICTS[verdict];
  return { verdict, summary: says, remedy };
}
