import { Injectable } from '@nestjs/common';
import { chunk, groupBy, partition, uniq } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import { CategoryClassifier, warnOfUnknownCategories } from '../../identity/link/category-classifier.js';
import { getBundleId } from '../../../shm/domain/installation/category-rules.js';
import type { ComparisonRules } from './comparison.js';
import type { JoinedRecords } from './joined-records.js';
import type { ServiceRecord } from '../../identity/link/records.js';

const SAMPLE_SIZE = 3;
const STORED_LINKS_PER_BATCH = 10;
const MAX_OTHER_PREFIXES = 5;

/** Samples stored links to determine whether an active service without an account is a finding. */
@Injectable()
export class StoredLinkSampler {
  constructor(
    private readonly storedLinks: StoredLinkRepository,
    private readonly categoryClassifier: CategoryClassifier,
  ) {}

  /** Detects the prefixes in use, including unconfigured ones that a stored link confirms. */
  async detectPrefixesInUse(
    context: ReadContext,
    joined: JoinedRecords,
    mapper: UsernameMapper,
  ): Promise<UsernameMapper> {
    const prefixes = mapper.panelPrefixes.filter(
      (prefix, index) =>
        index === 0 || mapper.getIdType(prefix) === 'client' || joined.hasAccountWithPrefix(prefix),
    );
    const byPrefix = groupBy(joined.listOtherPrefixMatches(), ({ prefix }) => `prefix ${prefix}`);
    const largestFirst = Object.values(byPrefix).sort((a, b) => b.length - a.length);
    for (const pairs of largestFirst.slice(0, MAX_OTHER_PREFIXES)) {
      const sample = pairs.slice(-SAMPLE_SIZE);
      const stored = await this.storedLinks.readLinks(sample.map(({ service }) => service));
      const prefix = sample.find(({ username }, index) => stored[index]?.username === username)?.prefix;
      if (prefix === undefined) continue;
      prefixes.push(prefix);
      context.addWarning(
        'other_prefix_in_use',
        'Stored links name accounts under another prefix, which was linked too.',
        `Add ${prefix} to HQ_MCP_PANEL_PREFIXES.`,
      );
    }
    return mapper.withPrefixes(prefixes);
  }

  async buildAccountExpectation(
    context: ReadContext,
    joined: JoinedRecords,
  ): Promise<ComparisonRules['expectsAccount']> {
    const linked = joined.listLinkedServices();
    const linkedCategories = new Set(linked.map(({ category }) => category));
    const linkedBundleIds = new Set(linked.map(getBundleId));
    const undecided = joined
      .listUnlinkedActiveServices()
      .filter(
        (service) => linkedCategories.has(service.category) || !linkedBundleIds.has(getBundleId(service)),
      );
    const rules = await this.categoryClassifier.getRules(undecided.map(({ category }) => category));
    const [skipped, unlinked] = partition(undecided, ({ category }) =>
      rules.getEvidence(category) === 'no_create_event'
        ? !linkedCategories.has(category)
        : rules.expectsAccount(category) === false,
    );
    if (skipped.length > 0) {
      context.addWarning(
        'non_vpn_services_skipped',
        `${skipped.length} active services are of categories that get no panel account.`,
      );
    }
    const unknownCategories = uniq(unlinked.map(({ category }) => category)).filter(
      (category) => rules.getEvidence(category) === 'inconclusive' && !linkedCategories.has(category),
    );
    if (unknownCategories.length > 0) warnOfUnknownCategories(context, unknownCategories);

    const storageLinkedIds = await this.findServicesLinkedByStorage(
      context,
      unlinked,
      joined.getUnmatchedUsernames(),
    );
    const expectedIds = new Set(unlinked.map(({ user_service_id }) => user_service_id)).difference(
      storageLinkedIds,
    );
    return ({ user_service_id }) => expectedIds.has(user_service_id);
  }

  /** Services whose stored link names an account that follows no prefix. The search ends with the first batch that has none. */
  private async findServicesLinkedByStorage(
    context: ReadContext,
    unlinked: ServiceRecord[],
    unmatchedUsernames: Set<string>,
  ): Promise<Set<number>> {
    const serviceIds = new Set<number>();
    for (const batch of unmatchedUsernames.size > 0 ? chunk(unlinked, STORED_LINKS_PER_BATCH) : []) {
      const stored = await this.storedLinks.readLinks(batch);
      const hits = batch.filter((_, index) => unmatchedUsernames.has(stored[index]?.username ?? ''));
      if (hits.length === 0) break;
      for (const { user_service_id } of hits) serviceIds.add(user_service_id);
    }
    if (serviceIds.size > 0)
      context.addWarning(
        'linked_by_storage',
        `${serviceIds.size} services have an account that only their stored link names; those were not compared.`,
      );
    return serviceIds;
  }
}
