import { DAY_MS } from '../../../common/time.js';
import { findAccessProblem } from '../../../remna/domain/access/access-problem.js';
import { hasFutureTimestamp } from '../../../shm/domain/tasks/task-state.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { getStoredLinkStatus, mayBeRevoked } from '../../identity/link/stored-link.js';
import type { ServiceEvidence } from './classification.js';
import type { Verdict } from './verdicts.js';

/** Larger than any time-zone offset. */
const EARLY_EXPIRY_MS = DAY_MS;

/** Adds warnings for conditions that the verdict omits, and the documented warning codes of some verdicts. */
export function addDiagnosisWarnings(
  context: ReadContext,
  {
    service,
    accounts = [],
    queue = [],
    storedLink,
    isShared,
    verdict,
    hasCreateEvent,
  }: ServiceEvidence & { verdict: Verdict; hasCreateEvent?: boolean },
): void {
  const subject = `Service ${service.user_service_id}`;

  if (verdict === 'fake_success')
    context.addWarning(
      'possible_fake_success',
      'SHM files a task under SUCCESS even when the panel answers 4xx.',
    );
  if (verdict === 'provisioning_paused')
    context.addWarning('spool_task_paused', `${subject} waits for a paused task.`);
  if (verdict === 'provisioning_never_succeeded')
    context.addWarning('attempts_recorded_none_succeeded', `${subject} has only failed attempts.`);
  if (service.status === 'PROGRESS')
    context.addWarning(
      'service_in_progress',
      `${subject} is in PROGRESS, and cannot be stopped or changed meanwhile.`,
    );
  if (hasCreateEvent === false && verdict !== 'not_a_vpn_service')
    context.addWarning(
      'no_create_event',
      `${subject} cannot be provisioned again: its category has no CREATE event.`,
      'Bind one in SHM, or create the account in the panel by hand.',
    );
  if (accounts.length > 1)
    context.addWarning(
      'duplicate_panel_users',
      `${subject} has ${accounts.length} panel accounts; the first was examined.`,
    );
  if (storedLink && getStoredLinkStatus(storedLink, accounts[0]) === 'legacy')
    context.addWarning(
      'legacy_link',
      `${subject} has a stored link from Marzban. It works only while the subscription page accepts such links, which was not checked, and a revoke may not end it.`,
      "provisioning_repair relink stores the panel's own link.",
    );
  if (verdict === 'ok' && storedLink && accounts[0] && mayBeRevoked(storedLink, accounts[0]))
    context.addWarning(
      'stored_link_unchecked',
      `${subject} has a stored link that is encrypted or has no subscription id. The account's link was revoked on ${accounts[0].subRevokedAt}, so the stored one may be dead.`,
      'Open the stored link. If it fails, have the provisioning template store it again.',
    );
  // Another service may pay for a shared account.
  if (
    verdict === 'service_inactive' &&
    !isShared &&
    accounts.some((account) => !findAccessProblem(account))
  ) {
    context.addWarning('active_but_unpaid', `${subject} is not active, yet its panel account works.`);
  }
  if (verdict === 'ok' && hasEarlyPanelExpiry({ service, accounts })) {
    context.addWarning(
      'panel_expires_early',
      `${subject} is paid for longer than its panel account will work.`,
    );
  }
  if (queue.some(hasFutureTimestamp)) {
    context.addWarning(
      'clock_skew',
      'A task is dated in the future, so ages are unreliable.',
      "Check HQ_MCP_SHM_TZ and SHM's clock.",
    );
  }
}

export function hasEarlyPanelExpiry({
  service,
  accounts: [account] = [],
}: Pick<ServiceEvidence, 'service' | 'accounts'>): boolean {
  return Date.parse(service.expire ?? '') - Date.parse(account?.expireAt ?? '') > EARLY_EXPIRY_MS;
}
