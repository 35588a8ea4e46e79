import { Injectable } from '@nestjs/common';
import { sum } from 'es-toolkit';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import { ConfigRepository } from '../../../shm/api/config.repository.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { CachedValue } from '../../../upstream/cached-value.js';
import {
  findMostFrequentPrefix,
  comparePrefixCounts,
  countPrefixes,
  type IdType,
  UsernameMapper,
  type PrefixVerification,
} from '../../../shm/domain/installation/username-mapper.js';
import { NamingSchemeDetector } from './naming-scheme-detector.js';
import { MIN_VOTE_COUNT } from './naming-scheme.js';

const DEFAULT_PANEL_PREFIXES = ['HQVPN_', 'remnawave_', 'us_'];
const SAMPLE_SIZE = 100;
const MAX_LEARNED_PREFIXES = 3;

/** Resolves the effective prefixes, and verifies them against the data. */
@Injectable()
export class PrefixResolver {
  private readonly panelVerification = new CachedValue(() => this.checkAgainstPanel());
  private readonly newestUsernames = new CachedValue(async () =>
    (await this.panelUsers.listPage({ limit: SAMPLE_SIZE })).rows.map(({ username }) => username),
  );

  constructor(
    private readonly settings: Settings,
    private readonly shm: ConfigRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly schemeDetector: NamingSchemeDetector,
  ) {}

  /** Throws when either system cannot be read, because the defaults may not apply. */
  async getUsernameMapper(): Promise<UsernameMapper> {
    const configured = await this.getConfiguredMapper();
    if (!this.settings.hasBackend('remna')) return configured;
    const idTypes = new Map<string, IdType>();
    for (const prefix of [...configured.panelPrefixes, ...(await this.listCandidatePrefixes(configured))]) {
      const { idType } = await this.schemeDetector.getScheme(prefix);
      if (idType === 'service' || idType === 'client' || configured.panelPrefixes.includes(prefix))
        idTypes.set(prefix, idType);
    }
    for (const [prefix, idType] of this.listConfiguredIdTypes()) idTypes.set(prefix, idType);
    return new UsernameMapper([...idTypes.keys()], configured.source, idTypes);
  }

  /** Only what the settings and SHM's configuration say. It does not read the panel. */
  async getConfiguredMapper(): Promise<UsernameMapper> {
    const { HQ_MCP_PANEL_PREFIXES: prefixes } = this.settings.values;
    const idTypes = new Map(this.listConfiguredIdTypes());
    if (prefixes) return new UsernameMapper(prefixes, 'environment', idTypes);
    const prefix = (await this.shm.panelConfig.getValue())?.name_prefix;
    return new UsernameMapper(
      prefix ? [prefix] : DEFAULT_PANEL_PREFIXES,
      prefix ? 'shm_config' : 'default',
      idTypes,
    );
  }

  /** After an empty lookup, distinguishes a missing account from a wrong prefix. */
  async verifyInPanel(): Promise<PrefixVerification> {
    const wasCached = this.panelVerification.isCached;
    const verification = await this.panelVerification.getValue();
    return verification.verified || !wasCached
      ? verification
      : this.panelVerification.getValue({ refresh: true });
  }

  private listConfiguredIdTypes(): [prefix: string, idType: IdType][] {
    return this.settings.values.HQ_MCP_PANEL_NAMING.map((pair) => [
      pair.slice(0, pair.indexOf(':')),
      pair.endsWith(':client') ? 'client' : 'service',
    ]);
  }

  /** The other prefixes of the newest accounts. Each is used only if dates or descriptions prove what it names. */
  private async listCandidatePrefixes(configured: UsernameMapper): Promise<string[]> {
    if (configured.source === 'environment') return [];
    const usernames = await this.newestUsernames.getValue();
    return countPrefixes(usernames.filter((username) => configured.getPrefix(username) === undefined))
      .filter(({ count }) => count >= MIN_VOTE_COUNT)
      .slice(0, MAX_LEARNED_PREFIXES)
      .map(({ prefix }) => prefix);
  }

  private async checkAgainstPanel(): Promise<PrefixVerification> {
    const [mapper, newest] = await Promise.all([
      this.getUsernameMapper(),
      this.panelUsers.listPage({ limit: SAMPLE_SIZE }),
    ]);
    const unmatchedNames = newest.rows
      .map(({ username }) => username)
      .filter((name) => mapper.getPrefix(name) === undefined);
    const alternative = findMostFrequentPrefix(unmatchedNames);
    const sampleVerification = comparePrefixCounts(newest.rows.length - unmatchedNames.length, alternative);
    if (sampleVerification.verified || newest.total === newest.rows.length) return sampleVerification;

    // The newest users may be a manually created batch, so the counts of the whole panel are compared.
    const counts = await Promise.all(
      mapper.panelPrefixes.map((prefix) => this.panelUsers.countByUsernamePrefix(prefix)),
    );
    return comparePrefixCounts(
      sum(counts),
      alternative && {
        prefix: alternative.prefix,
        count: await this.panelUsers.countByUsernamePrefix(alternative.prefix),
      },
    );
  }
}

export function warnOfUnverifiedPrefix(
  context: ReadContext,
  prefixType: 'panel' | 'storage',
  suggested: string | null,
): void {
  const variable = prefixType === 'panel' ? 'HQ_MCP_PANEL_PREFIXES' : 'HQ_MCP_STORAGE_PREFIX';
  context.addWarning(
    'prefix_unverified',
    `The configured ${prefixType} prefix does not match the data, so findings that depend on it are withheld.`,
    suggested
      ? `The data suggests ${variable}=${suggested}`
      : `Set ${variable} to the prefix that provisioning uses.`,
  );
}
