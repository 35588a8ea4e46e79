import { Injectable } from '@nestjs/common';
import { isSubset } from 'es-toolkit';
import { hasKnownStatus } from '../../../remna/domain/access/access-problem.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { warnOfClientNaming } from '../../identity/link/naming-scheme.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { PrefixResolver, warnOfUnverifiedPrefix } from '../../identity/link/prefix-resolver.js';
import { ManualDisableTracker } from '../manual-disables/manual-disable-tracker.js';
import { CandidateConfirmer, FINAL_REASONS } from './candidate-confirmer.js';
import type { ComparisonRules } from './comparison.js';
import { BUCKETS } from './finding.js';
import { detectExpiryOffset } from './expiry-offset.js';
import type { JoinedRecords } from './joined-records.js';
import { StoredLinkSampler } from './stored-link-sampler.js';
import { Rechecker } from './rechecker.js';
import { compileScanOptions, type Scan, suppressBuckets } from './scan.js';
import { type ReadOptions, type ScanRecords, SourceReader } from './source-reader.js';
import { findUsualLimits } from './usual-limits.js';

/** Advances a scan until the deadline. A bucket is either complete or suppressed. */
@Injectable()
export class Reconciler {
  constructor(
    private readonly prefixResolver: PrefixResolver,
    private readonly reader: SourceReader,
    private readonly rechecker: Rechecker,
    private readonly confirmer: CandidateConfirmer,
    private readonly linkSampler: StoredLinkSampler,
    private readonly manualDisables: ManualDisableTracker,
  ) {}

  async advanceScan(context: ReadContext, scan: Scan, readOptions: ReadOptions): Promise<void> {
    scan.suppressed = [];
    scan.asOf ??= null;
    const { value: mapper } = await context.readSource(
      'every bucket',
      this.prefixResolver.getUsernameMapper(),
    );
    if (!mapper) return suppressBuckets(scan, BUCKETS, 'prefix_unread');

    const records = await this.reader.readSources(context, scan, readOptions);
    if (!records)
      return suppressBuckets(
        scan,
        BUCKETS,
        scan.services.complete ? 'panel_not_fully_read' : 'shm_not_fully_read',
      );
    if (!scan.blockedClients.complete)
      suppressBuckets(scan, ['blockedButActiveInPanel'], 'shm_not_fully_read');

    await context.readSource(
      'the release of manual disables',
      this.manualDisables.releaseEnabledAccounts(records.accounts),
    );

    const joined = await this.joinRecords(context, records, mapper);
    const namingFault = joined ? findNamingFault(context, joined, mapper) : 'prefix_unread';
    if (namingFault) suppressBuckets(scan, BUCKETS, namingFault);
    else if (joined) await this.compareRecords(context, scan, records, joined, mapper);

    // Another call can repeat a failed read, but cannot change how accounts are named.
    scan.unfinished = namingFault
      ? namingFault === 'prefix_unread'
      : scan.suppressed.some(({ reason }) => !FINAL_REASONS.includes(reason));
    if (scan.unfinished) return;
    scan.blockedClients.rows = [];
    scan.rechecked = [];
  }

  private async joinRecords(
    context: ReadContext,
    records: ScanRecords,
    mapper: UsernameMapper,
  ): Promise<JoinedRecords | undefined> {
    const joining = this.rechecker.joinRecords(records.services, records.accounts, mapper);
    return (await context.readSource('every bucket', joining)).value;
  }

  private async compareRecords(
    context: ReadContext,
    scan: Scan,
    records: ScanRecords,
    configuredJoin: JoinedRecords,
    configuredMapper: UsernameMapper,
  ): Promise<void> {
    const { value: mapper } = await context.readSource(
      'every bucket',
      this.linkSampler.detectPrefixesInUse(context, configuredJoin, configuredMapper),
    );
    if (!mapper) return suppressBuckets(scan, BUCKETS, 'prefix_unread');
    const joined = isSubset(configuredMapper.panelPrefixes, mapper.panelPrefixes)
      ? configuredJoin
      : await this.joinRecords(context, records, mapper);
    if (!joined) return suppressBuckets(scan, BUCKETS, 'prefix_unread');

    const expectsAccount = await context.readSource(
      'missingPanelUser',
      this.linkSampler.buildAccountExpectation(context, joined),
    );
    if (!expectsAccount.ok) suppressBuckets(scan, ['missingPanelUser'], 'shm_not_fully_read');
    const rules: ComparisonRules = {
      mapper,
      offset: detectExpiryOffset(joined.listDriftSeconds()),
      ...compileScanOptions(scan.options),
      usualLimits: findUsualLimits(joined.listLinkedServices(), (id) => joined.listAccounts(id)),
      lateAccountIds: new Set(records.lateAccountIds),
      expectsAccount: expectsAccount.value ?? (() => false),
    };
    scan.expiryOffset = rules.offset;
    scan.panelPrefixes = mapper.panelPrefixes;
    scan.ignored = records.accounts.filter((account) => rules.isIgnored(account)).length;
    if (!records.accounts.every(hasKnownStatus)) {
      context.addWarning(
        'unknown_panel_status',
        'Some panel users have a status that this version does not know; their status was not compared.',
      );
    }

    const blockedClientIds = new Set(scan.blockedClients.rows);
    const candidates = joined.listFindings(rules, {
      isBlocked: (userId) => blockedClientIds.has(userId),
      hasOwner: () => false,
    });
    await this.confirmer.confirmCandidates(context, scan, candidates, rules);
  }
}

function findNamingFault(
  context: ReadContext,
  joined: JoinedRecords,
  { disputedPrefix }: UsernameMapper,
): 'prefix_unverified' | 'named_by_client' | undefined {
  const { verified, suggested } = joined.verifyPrefixes();
  if (!verified) {
    warnOfUnverifiedPrefix(context, 'panel', suggested);
    return 'prefix_unverified';
  }
  if (disputedPrefix === undefined) return undefined;
  warnOfClientNaming(context, disputedPrefix);
  return 'named_by_client';
}
