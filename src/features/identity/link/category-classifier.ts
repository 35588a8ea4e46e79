import { Injectable } from '@nestjs/common';
import { memoize, uniqBy } from 'es-toolkit';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import { ServiceRepository, type ServiceState } from '../../../shm/api/service.repository.js';
import { type CategoryEvidence, CategoryRules } from '../../../shm/domain/installation/category-rules.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { CachedValue } from '../../../upstream/cached-value.js';
import { PrefixResolver } from './prefix-resolver.js';
import { StoredLinkRepository } from './stored-link.repository.js';
import { TemplateTargetReader } from './template-target-reader.js';

const SERVICE_SAMPLE_SIZE = 30;
const STORAGE_SAMPLE_SIZE = 7;

export const CATEGORY_REMEDY = 'List it in HQ_MCP_PANEL_CATEGORIES or in HQ_MCP_OTHER_CATEGORIES.';

/** Learns which tariff categories get panel accounts. Missing accounts alone never show that a category needs none. */
@Injectable()
export class CategoryClassifier {
  private readonly getCache = memoize(
    (category: string | null) => new CachedValue(() => this.detectEvidence(category)),
  );

  constructor(
    private readonly settings: Settings,
    private readonly prefixResolver: PrefixResolver,
    private readonly services: ServiceRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly storedLinks: StoredLinkRepository,
    private readonly templateTargets: TemplateTargetReader,
  ) {}

  async getRules(categories: Iterable<string | null>): Promise<CategoryRules> {
    const evidence = new Map<string | null, CategoryEvidence>();
    for (const category of new Set(categories))
      evidence.set(category, this.findSetting(category) ?? (await this.getCache(category).getValue()));
    return new CategoryRules(evidence);
  }

  private findSetting(category: string | null): CategoryEvidence | undefined {
    const { HQ_MCP_PANEL_CATEGORIES: panel, HQ_MCP_OTHER_CATEGORIES: other } = this.settings.values;
    const isMatch = (name: string): boolean => name.toLowerCase() === category?.toLowerCase();
    if (panel.some(isMatch)) return 'listed_as_panel';
    return other.some(isMatch) ? 'listed_as_other' : undefined;
  }

  private async detectEvidence(category: string | null): Promise<CategoryEvidence> {
    const sample = await this.services.listNewestActive(category, SERVICE_SAMPLE_SIZE);
    const accountShare = await this.measureAccountShare(sample);
    if (accountShare > 0.5) return 'accounts_exist';

    // A few accounts decide nothing yet: a change of tariff leaves the old account behind.
    const target = await this.templateTargets.readTarget(category);
    if (target === 'panel') return 'template_calls_panel';
    if (target === 'other_vpn') return 'template_for_other_vpn';
    if (accountShare > 0 && target === 'nothing') return 'accounts_exist';
    const stored = await this.classifyStorage(sample);
    if (stored === 'stored_configs') return stored;
    if (accountShare > 0) return 'accounts_exist';
    if (target === 'other_panel' && stored) return 'links_of_other_panel';
    if (target !== 'nothing') return stored ?? 'inconclusive';
    return /vpn/i.test(category ?? '') ? 'named_vpn' : (stored ?? 'no_create_event');
  }

  /** A shared account counts only for a client who has never had a service of another category. */
  private async measureAccountShare(sample: ServiceState[]): Promise<number> {
    if (sample.length === 0 || !this.settings.hasBackend('remna')) return 0;
    const mapper = await this.prefixResolver.getUsernameMapper();
    const accounts = await this.panelUsers.findByUsernames(
      sample.flatMap((each) => mapper.listAllUsernames(each)),
    );
    const siblings = mapper.hasSharedAccounts
      ? await this.services.listByClientIds(sample.map(({ user_id }) => user_id))
      : [];
    const votes = sample.flatMap((service) => {
      const own = mapper.selectAccounts(service, accounts);
      const isAmbiguous =
        own.length > 0 &&
        own.every(({ username }) => mapper.isShared(username)) &&
        (service.parent !== null ||
          siblings.some(
            ({ user_id, category, parent }) =>
              user_id === service.user_id && parent === null && category !== service.category,
          ));
      return isAmbiguous ? [] : own.length > 0;
    });
    return votes.filter(Boolean).length / Math.max(votes.length, 1);
  }

  /** Each client has one vote. Customers write these rows, so `CategoryRules` lets no write rest on the result. */
  private async classifyStorage(sample: ServiceState[]): Promise<CategoryEvidence | undefined> {
    const voters = uniqBy(sample, ({ user_id }) => user_id).slice(0, STORAGE_SAMPLE_SIZE);
    const storages = await this.storedLinks.readStorages(voters);
    const hasMajority = (field: 'hasTunnelConfig' | 'link'): boolean =>
      storages.filter((storage) => storage?.[field]).length > voters.length / 2;
    if (hasMajority('link')) return 'stored_links';
    return hasMajority('hasTunnelConfig') ? 'stored_configs' : undefined;
  }
}

export function warnOfUnknownCategories(context: ReadContext, categories: readonly (string | null)[]): void {
  context.addWarning(
    'category_unconfirmed',
    `No sampled service of category ${JSON.stringify(categories.slice(0, 10))} has a panel account. Either it needs none, or its provisioning is broken.`,
    CATEGORY_REMEDY,
  );
}
