import { Injectable } from '@nestjs/common';
import { chunk, countBy, partition, sumBy, uniq } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import { getStoredLinkStatus } from '../../identity/link/stored-link.js';
import { StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import type { ComparisonRules } from './comparison.js';
import { FindingExplainer } from './finding-explainer.js';
import { type Finding, SETTING_BUCKETS, toServiceKey } from './finding.js';
import { type Confirmation, getFindingKey, Rechecker } from './rechecker.js';
import { findSuppressionReason, type Scan, suppressBuckets } from './scan.js';

/** Another call need not change these, so the scan finishes without their buckets. */
export const FINAL_REASONS = ['too_many_candidates', 'stored_link_unreadable'];

const CANDIDATES_PER_BATCH = 500;
/** A bucket that no repair depends on must not keep the scan unfinished for many calls. */
const MAX_SETTING_CANDIDATES = 5000;

/** Reads a scan's candidates again, in batches, and records those that still hold. */
@Injectable()
export class CandidateConfirmer {
  constructor(
    private readonly rechecker: Rechecker,
    private readonly explainer: FindingExplainer,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  async confirmCandidates(
    context: ReadContext,
    scan: Scan,
    candidates: Finding[],
    rules: ComparisonRules,
  ): Promise<void> {
    const batches = createBatches(scan, candidates);
    const rowsRead = sumBy([scan.services, scan.panelUsers], ({ position }) => position?.read ?? 0);
    for (const [index, batch] of batches.entries()) {
      const { value: confirmed } = await context.readSource(
        'buckets with unconfirmed rows',
        this.confirmBatch(batch, rules),
      );
      if (!confirmed) {
        const buckets = uniq(
          batches
            .slice(index)
            .flat()
            .map(({ bucket }) => bucket),
        );
        return suppressBuckets(scan, buckets, 'candidates_not_confirmed');
      }
      if (confirmed === 'unreadable') {
        context.addWarning(
          'stored_link_unreadable',
          "SHM's response for a stored link was not a stored value, so staleStoredLink is withheld.",
        );
        return suppressBuckets(scan, ['staleStoredLink'], 'stored_link_unreadable');
      }
      scan.confirmed.push(
        ...(await this.explainer.explainFindings(context, confirmed.findings, confirmed.joined, rules)),
      );
      scan.hasAmbiguousLinks ||= confirmed.findings.some(({ subject }) =>
        confirmed.joined.isLinkAmbiguous(Number(subject)),
      );
      scan.rechecked.push(...batch.map(getFindingKey));
      context.reportProgress({
        progress: rowsRead + index + 1,
        total: rowsRead + batches.length,
        message: 'Rechecking candidates',
      });
    }
  }

  /** A revoked or recreated account is a finding only if its stored link leads to none of the service's accounts. */
  private async confirmBatch(batch: Finding[], rules: ComparisonRules): Promise<Confirmation | 'unreadable'> {
    const confirmation = await this.rechecker.confirmFindings(batch, rules);
    if (batch[0]?.bucket !== 'staleStoredLink') return confirmation;
    const { findings, joined, users } = confirmation;
    const links = await this.storedLinks.readLinks(findings.map(toServiceKey));
    if (links.includes(undefined)) return 'unreadable';
    const usersById = new Map(users.map((user) => [user.id, user]));
    const isStale = ({ subject }: Finding, index: number): boolean =>
      joined
        .listAccounts(Number(subject))
        .every(({ id }) => getStoredLinkStatus(links[index] ?? null, usersById.get(id)) === 'stale');
    return { ...confirmation, findings: findings.filter(isStale) };
  }
}

/** Small buckets go first, so that a large one cannot exhaust the deadline before them. Stored links cost most, and go last. */
function createBatches(scan: Scan, candidates: Finding[]): Finding[][] {
  const sizes = countBy(candidates, ({ bucket }) => bucket);
  suppressBuckets(
    scan,
    SETTING_BUCKETS.filter((bucket) => sizes[bucket] > MAX_SETTING_CANDIDATES),
    'too_many_candidates',
  );
  const recheckedKeys = new Set(scan.rechecked);
  const [links, others] = partition(
    candidates.filter(
      (finding) => !recheckedKeys.has(getFindingKey(finding)) && !findSuppressionReason(scan, finding.bucket),
    ),
    ({ bucket }) => bucket === 'staleStoredLink',
  );
  others.sort((a, b) => sizes[a.bucket] - sizes[b.bucket]);
  return [others, links].flatMap((group) => chunk(group, CANDIDATES_PER_BATCH));
}
