import type { AccountRecord, ServiceRecord } from '../../identity/link/records.js';
import { type ComparisonRules, computeDriftSeconds } from './comparison.js';
import { hasDrifted } from './expiry-offset.js';
import type { Bucket, LikelyCause } from './finding.js';

export interface Evidence {
  service: ServiceRecord | undefined;
  account: AccountRecord | undefined;
  /** Undefined when it is unknown. */
  hasStoredLink: boolean | undefined;
}

const FIXED_CAUSES: Partial<Record<Bucket, LikelyCause>> = {
  blockedButActiveInPanel: 'client_block_keeps_services',
  duplicatePanelUser: 'prefix_changed',
  quotaExhausted: 'traffic_used_up',
  unlistedService: 'service_deleted',
  orphanPanelUser: 'client_deleted',
  unlinkable: 'created_by_hand',
  noSquad: 'squad_not_assigned',
  limitMismatch: 'limits_edited_or_tariff_changed',
};

/** An inference from the current state. `client_diagnose` reads the task history, which this does not. */
export function inferLikelyCause(
  bucket: Bucket,
  { service, account, hasStoredLink }: Evidence,
  { offset, toleranceSeconds }: ComparisonRules,
): LikelyCause | null {
  if (bucket === 'missingPanelUser')
    return hasStoredLink === undefined ? null : hasStoredLink ? 'account_deleted' : 'never_provisioned';
  if (bucket === 'staleStoredLink')
    return account?.wasRevoked ? 'revoked_without_relink' : 'recreated_without_relink';
  if (FIXED_CAUSES[bucket] || !service || !account) return FIXED_CAUSES[bucket] ?? null;

  // A stopped service is compared too.
  const drift = computeDriftSeconds({ ...service, status: 'ACTIVE' }, account);
  const isDrifted = drift !== undefined && hasDrifted(drift, offset, toleranceSeconds);
  const isExtended = isDrifted && drift > (offset?.seconds ?? (offset ? Infinity : 0));
  if (bucket === 'activeButUnpaid') {
    if (service.status === 'REMOVED') return 'removal_not_delivered';
    if (service.status === 'NOT PAID') return 'provisioned_before_payment';
    // Stopping a service early moves its expiry, so an account that outlasts it proves no extension.
    return 'block_not_delivered';
  }
  if (bucket === 'expiryDrift') return isExtended ? 'extended_in_panel' : 'renewal_not_delivered';
  if (isDrifted && !isExtended) return 'renewal_not_delivered';
  if (account.status === 'DISABLED') return 'disabled_in_panel';
  return (service.expiresAt ?? Infinity) <= Date.now() ? 'billing_overdue' : null;
}
