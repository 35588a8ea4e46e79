import { pick } from 'es-toolkit';
import { isStopped } from '../../../shm/domain/installation/shared-account.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { type ExpiryOffset, hasDrifted } from './expiry-offset.js';
import type { AccountLimits, AccountRecord, ServiceRecord } from '../../identity/link/records.js';
import type { Bucket, Finding } from './finding.js';
import { compareLimits } from './usual-limits.js';

/** The values derived from the full scan, and the operator's options. */
export interface ComparisonRules {
  mapper: UsernameMapper;
  offset: ExpiryOffset | null;
  toleranceSeconds: number;
  isIgnored(account: AccountRecord): boolean;
  expectsAccount(service: ServiceRecord): boolean;
  /** By `service_id`. */
  usualLimits?: ReadonlyMap<number | undefined, Partial<AccountLimits>>;
  /** Accounts that were created long after their service, and so may have replaced a deleted one. */
  lateAccountIds?: ReadonlySet<number>;
}

export interface ClientIndex {
  isBlocked(userId: number): boolean;
  /** Whether an account's hints name an existing client. */
  hasOwner(account: AccountRecord): boolean;
}

export function computeDriftSeconds(service: ServiceRecord, account: AccountRecord): number | undefined {
  return service.status === 'ACTIVE' && service.expiresAt !== null
    ? Math.round((account.expiresAt - service.expiresAt) / 1000)
    : undefined;
}

/** `namedAccounts` holds the accounts named after this id, the current prefix first. */
export function classifyService(
  user_service_id: number,
  service: ServiceRecord | undefined,
  namedAccounts: AccountRecord[],
  rules: ComparisonRules,
  clientIndex: ClientIndex,
): Finding[] {
  const findings: Finding[] = [];
  const addFinding = (bucket: Bucket, row: Finding['row']): void => {
    findings.push({
      bucket,
      subject: user_service_id,
      row: { user_service_id, user_id: service?.user_id ?? null, ...row },
    });
  };
  const accounts = namedAccounts.filter((account) => !rules.isIgnored(account));
  if (!service) {
    for (const account of accounts) addFinding('unlistedService', toAccountRow(account));
    return findings;
  }

  if (namedAccounts.length === 0 && service.status === 'ACTIVE' && rules.expectsAccount(service)) {
    addFinding('missingPanelUser', {
      status: service.status,
      expectedUsername: rules.mapper.getExpectedUsername(service),
    });
  }
  if (accounts.length > 1)
    addFinding('duplicatePanelUser', {
      accounts: accounts.map((account) => pick(account, ['id', 'username', 'status'])),
    });

  const activeAccounts = accounts.filter(({ status }) => status === 'ACTIVE');
  for (const { id, username, status } of activeAccounts) {
    if (isStopped(service))
      addFinding('activeButUnpaid', { id, username, shmStatus: service.status, panelStatus: status });
    if (clientIndex.isBlocked(service.user_id)) addFinding('blockedButActiveInPanel', { id, username });
  }

  // Among duplicates, an active account takes precedence.
  const account = activeAccounts[0] ?? accounts[0];
  if (!account || service.status !== 'ACTIVE') return findings;
  const { id, username, status } = account;
  // A blocked client is meant to have no access.
  if ((status === 'DISABLED' || status === 'EXPIRED') && !clientIndex.isBlocked(service.user_id))
    addFinding('statusMismatch', { id, username, shmStatus: service.status, panelStatus: status });
  if (status === 'LIMITED') addFinding('quotaExhausted', { id, username });
  const driftSeconds = computeDriftSeconds(service, account);
  if (driftSeconds !== undefined && hasDrifted(driftSeconds, rules.offset, rules.toleranceSeconds)) {
    addFinding('expiryDrift', {
      id,
      username,
      shmExpire: formatTimestamp(service.expiresAt),
      panelExpire: formatTimestamp(account.expiresAt),
      driftSeconds,
    });
  }
  if (status !== 'ACTIVE' && status !== 'LIMITED') return findings;
  // Only a candidate: the recheck compares the stored link.
  if (account.wasRevoked || rules.lateAccountIds?.has(id)) addFinding('staleStoredLink', { id, username });
  if (!account.hasSquad) addFinding('noSquad', { id, username });
  const difference = compareLimits(account, rules.usualLimits?.get(service.service_id));
  if (difference) addFinding('limitMismatch', { id, username, ...difference });
  return findings;
}

/** For an account whose name holds no service id. */
export function classifyUnmatchedAccount(
  account: AccountRecord,
  rules: ComparisonRules,
  clientIndex: ClientIndex,
): Finding[] {
  if (rules.isIgnored(account)) return [];
  const subject = account.username;
  if (!account.ownerHint && !account.telegramHint)
    return [{ bucket: 'unlinkable', subject, row: toAccountRow(account) }];
  if (clientIndex.hasOwner(account)) return [];
  return [
    {
      bucket: 'orphanPanelUser',
      subject,
      row: { ...toAccountRow(account), matchedBy: account.ownerHint ? 'user_id' : 'telegram_id' },
    },
  ];
}

function toAccountRow(account: AccountRecord): Finding['row'] {
  return pick(account, ['id', 'username', 'telegramId', 'status']);
}

function formatTimestamp(milliseconds: number | null): string | null {
  return milliseconds === null ? null : new Date(milliseconds).toISOString();
}
