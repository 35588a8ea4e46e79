import type { Payer } from '../../../api/client.repository.js';
import type { BillingType } from '../../../api/config.repository.js';
import type { BillingService } from '../../../api/service.repository.js';
import type { TariffTerms } from '../../../api/tariff.repository.js';
import type { BillingColumn, Withdrawal } from '../../../api/withdrawal.schema.js';

export type Funds = Pick<Payer, 'balance' | 'bonus' | 'credit' | 'discount' | 'can_overdraft'>;

export type Period = Omit<Withdrawal<BillingColumn>, 'withdraw_id' | 'user_service_id'> & {
  /** Set on a period that the model created: the upper bound of its price. */
  maximum?: number;
};

export type SuccessorTariff = TariffTerms & { next: number | null };

export type BilledService = SuccessorTariff &
  Pick<BillingService, 'user_service_id' | 'parent' | 'status' | 'auto_bill' | 'expire'> & {
    /** Null for a service that is not billed. */
    current: Period | null;
    /** The periods queued after `current`, in billing order. */
    queued: readonly Period[];
  };

export interface BillingClock {
  billingType: BillingType;
  /** SHM's local time, as `parseLocalTime` returns it. */
  nowMs: number;
}

/** Everything that SHM's billing reads for one client. */
export interface BillingSnapshot extends BillingClock {
  funds: Funds;
  services: readonly BilledService[];
  /** By `service_id`. It holds at least the existing tariffs that the services name in `next`. */
  tariffs: ReadonlyMap<number, SuccessorTariff>;
}

/** SHM computes with local dates, so the offset is dropped and the time is read as UTC. */
export function parseLocalTime(isoTime: string): number {
  return Date.parse(`${isoTime.slice(0, 19)}Z`);
}

export function formatLocalTime(localMs: number): string {
  return new Date(localMs).toISOString().slice(0, 19);
}

/** SHM counts the second of `expire` as past. */
export function isExpiredAt({ expire }: Pick<BilledService, 'expire'>, nowMs: number): boolean {
  return expire !== null && parseLocalTime(expire) <= nowMs;
}

type TreeNode = Pick<BilledService, 'user_service_id' | 'parent' | 'status'>;

/** Without removed services. A child has a higher id than its parent, which also prevents a cycle. */
export function listChildren<Node extends TreeNode>(parent: TreeNode, services: readonly Node[]): Node[] {
  const id = parent.user_service_id;
  return services.filter(
    (each) => each.parent === id && each.user_service_id > id && each.status !== 'REMOVED',
  );
}

export function listDescendants<Node extends TreeNode>(parent: TreeNode, services: readonly Node[]): Node[] {
  return listChildren(parent, services).flatMap((child) => [child, ...listDescendants(child, services)]);
}

/** The parent first, and the root last. */
export function listAncestors<Node extends TreeNode>(child: TreeNode, services: readonly Node[]): Node[] {
  const parent = services.find(
    ({ user_service_id: id }) => id === child.parent && id < child.user_service_id,
  );
  return parent ? [parent, ...listAncestors(parent, services)] : [];
}
