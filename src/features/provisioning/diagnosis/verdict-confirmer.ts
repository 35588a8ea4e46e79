import { Injectable } from '@nestjs/common';
import { getBundleId } from '../../../shm/domain/installation/category-rules.js';
import { splitName } from '../../../shm/domain/installation/username-mapper.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { CategoryClassifier, warnOfUnknownCategories } from '../../identity/link/category-classifier.js';
import { warnOfUnverifiedPrefix } from '../../identity/link/prefix-resolver.js';
import { findFailedTask, type ServiceEvidence } from './classification.js';
import type { Verdict } from './verdicts.js';

const ABSENT_ACCOUNT_VERDICTS = new Set<Verdict>(['fake_success', 'no_spool_task', 'panel_user_missing']);

/** Checks a verdict that rests on something being absent against the installation's conventions. */
@Injectable()
export class VerdictConfirmer {
  constructor(private readonly categoryClassifier: CategoryClassifier) {}

  async confirmVerdict(
    context: ReadContext,
    verdict: Verdict,
    evidence: ServiceEvidence,
    allEvidence: ServiceEvidence[],
  ): Promise<Verdict> {
    const { service } = evidence;
    const excludedName = evidence.storage?.excludedLinkName;
    if (verdict === 'storage_missing' && excludedName) {
      warnOfUnverifiedPrefix(context, 'storage', splitName(excludedName)?.prefix ?? null);
      return 'indeterminate';
    }
    if (!ABSENT_ACCOUNT_VERDICTS.has(verdict) || service.status !== 'ACTIVE') return verdict;
    const isBundleProvisioned = allEvidence.some(
      (other) => getBundleId(other.service) === getBundleId(service) && other.accounts?.length,
    );
    return verdict === 'no_spool_task' && isBundleProvisioned
      ? 'not_a_vpn_service'
      : this.confirmAbsentAccount(context, verdict, evidence);
  }

  private async confirmAbsentAccount(
    context: ReadContext,
    verdict: Verdict,
    evidence: ServiceEvidence,
  ): Promise<Verdict> {
    const { category } = evidence.service;
    const { value: rules } = await context.readSource(
      'whether the tariff is provisioned',
      this.categoryClassifier.getRules([category]),
    );
    if (!rules) return 'indeterminate';
    const expectsAccount = rules.expectsAccount(category);
    const hasLostAccount = evidence.storedLink?.isFromPanel && !rules.isOtherProduct(category);
    if (expectsAccount || hasLostAccount) return verdict;
    // A recorded error is a fault whatever the category provisions.
    if (verdict === 'fake_success' && findFailedTask(evidence)?.error) return verdict;
    if (evidence.storage?.hasTunnelConfig) return 'not_a_vpn_service';
    // Its peers have a stored configuration or link, which this service lacks.
    const categoryEvidence = rules.getEvidence(category);
    if (categoryEvidence === 'stored_configs') return verdict;
    if (categoryEvidence === 'links_of_other_panel' && !evidence.storedLink) return verdict;
    if (expectsAccount === false) return 'not_a_vpn_service';
    warnOfUnknownCategories(context, [category]);
    return 'indeterminate';
  }
}
