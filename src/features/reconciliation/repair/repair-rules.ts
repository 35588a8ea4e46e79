import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import {
  type UserFields,
  type PlannedUserEdit,
  planFieldUpdate,
} from '../../../remna/domain/user-edits/user-edit.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { OWNERSHIP_ISSUES } from '../../identity/link/ownership-verifier.js';
import type { ComparisonRules } from '../scan/comparison.js';
import type { RepairableBucket } from '../scan/finding.js';
import { hasDrifted } from '../scan/expiry-offset.js';
import type { RecheckedService } from '../scan/rechecker.js';
import type { ServiceRecord } from '../../identity/link/records.js';

/** The reasons for excluding a row from a plan. */
export const EXCLUSION_REASONS = {
  service_not_found: 'SHM lists no such service',
  no_account: 'no panel account is named after the service',
  shared_account: "the account is shared with another of the client's services, which is not stopped",
  duplicate_accounts: 'several accounts are named after the service',
  prefix_unverified: "the account's prefix is not in HQ_MCP_PANEL_PREFIXES",
  ...OWNERSHIP_ISSUES,
  disabled_by_operator:
    'the account was disabled on purpose through this server; subscription_ops enables it',
  not_in_bucket: 'a recheck does not classify it into this bucket',
  client_not_found: 'SHM shows no such client',
  client_blocked: 'the client is blocked, and is given no access',
  no_future_billing_date: 'billing has no expiry in the future',
  expiry_not_managed: "the template does not seem to set the panel's expiry",
  would_shorten: 'its expiry would be shortened, which requires shorten=true',
} as const;

export type ExclusionReason = keyof typeof EXCLUSION_REASONS;

export interface RepairOptions {
  bucket: RepairableBucket;
  shorten: boolean;
  rules: ComparisonRules;
  /** `rules.mapper` may also hold prefixes that a scan detected. */
  configuredMapper: UsernameMapper;
}

export interface PlannedRepair extends PlannedUserEdit {
  service: ServiceRecord;
}

export function isRevokingBucket(bucket: RepairableBucket): boolean {
  return bucket === 'activeButUnpaid' || bucket === 'blockedButActiveInPanel';
}

/** Returns the edit that synchronises a service's account with billing, or the reason for excluding it. */
export function planRepair(
  { service, accounts, findings, clientBlocked, hasActiveSibling }: RecheckedService,
  options: RepairOptions,
): PlannedRepair | ExclusionReason {
  const [user] = accounts;
  if (!service) return 'service_not_found';
  if (!user) return hasActiveSibling ? 'shared_account' : 'no_account';
  if (accounts.length > 1) return 'duplicate_accounts';
  if (clientBlocked && options.bucket === 'statusMismatch') return 'client_blocked';
  if (!findings.some(({ bucket }) => bucket === options.bucket)) return 'not_in_bucket';
  if (options.configuredMapper.getPrefix(user.username) === undefined) return 'prefix_unverified';
  if (isRevokingBucket(options.bucket)) return { ...planFieldUpdate(user, { status: 'DISABLED' }), service };

  if (clientBlocked === undefined) return 'client_not_found';
  const fields = (options.bucket === 'statusMismatch' ? planReactivation : planExpiryCorrection)(
    service,
    user,
    options,
  );
  if (typeof fields === 'string') return fields;
  const isShortening = Date.parse(fields.expireAt ?? '') < Date.parse(user.expireAt);
  // Templates often add each service's period to a shared account, so no single expiry is its limit.
  if (isShortening && hasActiveSibling) return 'shared_account';
  return clientBlocked && !isShortening ? 'client_blocked' : { ...planFieldUpdate(user, fields), service };
}

/** Enabling alone would last only until the panel's next expiry job if `expireAt` has passed. */
function planReactivation(
  { expiresAt }: ServiceRecord,
  user: PanelUser,
  { rules, shorten }: RepairOptions,
): UserFields | ExclusionReason {
  const currentExpiry = Date.parse(user.expireAt);
  const hasExpired = currentExpiry <= Date.now();
  if (expiresAt === null) return hasExpired ? 'no_future_billing_date' : { status: 'ACTIVE' };
  const targetExpiry = computeTargetExpiry(expiresAt, rules);
  if (Math.min(expiresAt, targetExpiry) <= Date.now()) return 'no_future_billing_date';
  const isDrifted = hasDrifted((currentExpiry - expiresAt) / 1000, rules.offset, rules.toleranceSeconds);
  const changesExpiry = hasExpired || (isDrifted && (targetExpiry > currentExpiry || shorten));
  return { status: 'ACTIVE', expireAt: changesExpiry ? new Date(targetExpiry).toISOString() : undefined };
}

function planExpiryCorrection(
  { expiresAt }: ServiceRecord,
  user: PanelUser,
  { rules, shorten }: RepairOptions,
): UserFields | ExclusionReason {
  if (rules.offset?.seconds === null) return 'expiry_not_managed';
  const targetExpiry = expiresAt === null ? 0 : computeTargetExpiry(expiresAt, rules);
  if (targetExpiry <= Date.now()) return 'no_future_billing_date';
  if (targetExpiry < Date.parse(user.expireAt) && !shorten) return 'would_shorten';
  return { expireAt: new Date(targetExpiry).toISOString() };
}

function computeTargetExpiry(billedUntil: number, { offset }: ComparisonRules): number {
  return billedUntil + (offset?.seconds ?? 0) * 1000;
}
