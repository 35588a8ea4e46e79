import { Injectable } from '@nestjs/common';
import { uniq, uniqBy } from 'es-toolkit';
import {
  type QueryOptions,
  type QueryResult,
  ReadModel,
  type ReadModelDatabase,
} from '../../../read-model/index.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import type { AccountRecord } from '../../identity/link/records.js';
import { StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import { ManualDisableTracker } from '../manual-disables/manual-disable-tracker.js';
import type { ComparisonRules } from '../scan/comparison.js';
import type { Bucket } from '../scan/finding.js';
import { type RecheckedService, Rechecker } from '../scan/rechecker.js';
import { compileScanOptions, resolveScanOptions } from '../scan/scan.js';
import {
  hasCategoryAccounts,
  isNamingUsable,
  type MismatchCandidate,
  selectUnpaidCandidates,
  selectUnservedCandidates,
} from './mismatch-candidates.js';

/** For each direction. It bounds the requests, whatever the size of the business. */
const MAX_RECHECKED_CANDIDATES = 25;
const MAX_STORED_LINKS = 3;

export interface AccessMismatches {
  confirmed: { user_service_id: number; user_id: number | null; bucket: Bucket }[];
  /** Candidates that were not read again. */
  uncheckedCount: number;
}

type ByDirection<T> = Record<'unserved' | 'unpaid', T>;

/** The part of `sync_audit` that is cheap enough to repeat: payers without access, and access without payment. */
@Injectable()
export class AccessMismatchFinder {
  constructor(
    private readonly settings: Settings,
    private readonly readModel: ReadModel,
    private readonly prefixResolver: PrefixResolver,
    private readonly rechecker: Rechecker,
    private readonly manualDisables: ManualDisableTracker,
    private readonly panelUsers: PanelUserRepository,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  /** The value is null when names do not link the accounts to their services. */
  async findMismatches(
    freshness: Pick<QueryOptions, 'fresh' | 'isPolling'>,
    context: ReadContext,
  ): Promise<QueryResult<ByDirection<AccessMismatches> | null>> {
    const { value: candidates, as_of } = await this.readModel.runQuery(
      { tables: ['services', 'clients', 'accounts'], ...freshness },
      context,
      async (database) => ((await isNamingUsable(database)) ? this.selectCandidates(database) : null),
    );
    if (!candidates) return { value: null, as_of };
    const [mapper, { verified }] = await Promise.all([
      this.prefixResolver.getUsernameMapper(),
      this.prefixResolver.verifyInPanel(),
    ]);
    const hasCandidates = candidates.unserved.length + candidates.unpaid.length > 0;
    if (mapper.disputedPrefix !== undefined || (hasCandidates && !verified)) return { value: null, as_of };
    const rules: ComparisonRules = {
      mapper,
      offset: null,
      ...compileScanOptions(resolveScanOptions(this.settings)),
      // The candidates are only of categories that get accounts.
      expectsAccount: () => true,
    };
    const disabledIds = await this.manualDisables.listDisabledIds();
    const unserved = excludeIgnored(candidates.unserved, rules).filter(
      ({ account_id }) => !disabledIds.has(account_id ?? 0),
    );
    const unpaid = excludeIgnored(candidates.unpaid, rules);
    const serviceIds = [unserved, unpaid].flatMap((rows) =>
      rows.slice(0, MAX_RECHECKED_CANDIDATES).map((row) => row.user_service_id),
    );
    const rechecked = await this.rechecker.recheckServices(uniq(serviceIds), rules);
    if (rechecked.some(({ isLinkAmbiguous }) => isLinkAmbiguous)) return { value: null, as_of };
    const missing = await this.selectMissing(rechecked, rules);
    const value = {
      unserved: toMismatches(unserved, [...listConfirmed(rechecked, 'statusMismatch'), ...missing]),
      unpaid: toMismatches(unpaid, listConfirmed(rechecked, 'activeButUnpaid')),
    };
    return { value, as_of };
  }

  private async selectCandidates(database: ReadModelDatabase): Promise<ByDirection<MismatchCandidate[]>> {
    const { HQ_MCP_PANEL_CATEGORIES: panelNames, HQ_MCP_OTHER_CATEGORIES: otherNames } = this.settings.values;
    const unserved = await selectUnservedCandidates(database);
    const panelCategories = new Set<string | null>();
    for (const category of uniq(unserved.map((row) => row.category))) {
      const isMatch = (name: string): boolean => name.toLowerCase() === category?.toLowerCase();
      if (
        panelNames.some(isMatch) ||
        (!otherNames.some(isMatch) && (await hasCategoryAccounts(database, category)))
      )
        panelCategories.add(category);
    }
    return {
      unserved: unserved.filter(
        ({ account_id, category }) => account_id !== null || panelCategories.has(category),
      ),
      unpaid: await selectUnpaidCandidates(database),
    };
  }

  /** A stored link can name an account that follows no prefix. Where one does, only the links that were read count. */
  private async selectMissing(
    rechecked: RecheckedService[],
    { mapper }: ComparisonRules,
  ): Promise<AccessMismatches['confirmed']> {
    const missing = rechecked.filter(
      ({ findings, hasActiveSibling }) =>
        !hasActiveSibling && findings.some(({ bucket }) => bucket === 'missingPanelUser'),
    );
    const services = missing.slice(0, MAX_STORED_LINKS).flatMap(({ service }) => service ?? []);
    const links = services.length > 0 ? await this.storedLinks.readLinks(services) : [];
    const accounts = await this.panelUsers.findByUsernames(
      links.flatMap((link) => (link?.username && !mapper.getPrefix(link.username) ? link.username : [])),
    );
    const isUnlinked = links.map((link) => !accounts.some(({ username }) => username === link?.username));
    return listConfirmed(
      isUnlinked.every(Boolean) ? missing : missing.filter((_, index) => isUnlinked[index]),
      'missingPanelUser',
    );
  }
}

function excludeIgnored(candidates: MismatchCandidate[], rules: ComparisonRules): MismatchCandidate[] {
  return uniqBy(candidates, ({ user_service_id }) => user_service_id).filter(
    ({ account_id, tag, name_prefix, name_id }) =>
      account_id === null || !rules.isIgnored({ tag, username: `${name_prefix}${name_id}` } as AccountRecord),
  );
}

function listConfirmed(rechecked: RecheckedService[], bucket: Bucket): AccessMismatches['confirmed'] {
  return rechecked
    .filter(({ findings }) => findings.some((finding) => finding.bucket === bucket))
    .map(({ user_service_id, service }) => ({ user_service_id, user_id: service?.user_id ?? null, bucket }));
}

function toMismatches(
  candidates: MismatchCandidate[],
  confirmed: AccessMismatches['confirmed'],
): AccessMismatches {
  return { confirmed, uncheckedCount: Math.max(0, candidates.length - MAX_RECHECKED_CANDIDATES) };
}
