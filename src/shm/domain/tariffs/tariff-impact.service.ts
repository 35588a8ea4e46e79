import { Injectable } from '@nestjs/common';
import type { ReadContext } from '../../../toolkit/index.js';
import { ConfigRepository } from '../../api/config.repository.js';
import { EventRepository } from '../../api/event.repository.js';
import { ServiceRepository } from '../../api/service.repository.js';
import type { StoredTariff } from '../../api/tariff-edit.repository.js';
import type { CategoryEvidence } from '../installation/category-rules.js';
import { InstallationDirectory } from '../installation/installation-directory.js';

export interface TariffAudience {
  /** The services on the tariff that are not removed. */
  services: number;
  /** The services whose `next` is the tariff. Their renewal takes the catalogue's price. Counting takes a scan. */
  scheduled_services?: number;
  /** The tariffs that name it as `next` or as a child. */
  linked_tariffs: number[];
}

export type Provisioning = 'panel_account' | 'other_product' | 'none' | 'unknown';

/** For a category with create events, these mean that the events only send messages. */
const MESSAGE_ONLY_EVIDENCE = new Set<CategoryEvidence>(['named_vpn', 'no_create_event']);

/** Establishes whom a tariff's edit reaches, and what an order of it delivers. */
@Injectable()
export class TariffImpactService {
  constructor(
    private readonly services: ServiceRepository,
    private readonly events: EventRepository,
    private readonly config: ConfigRepository,
    private readonly installation: InstallationDirectory,
  ) {}

  async getAudience(id: number, tariffs: StoredTariff[], isRepriced: boolean): Promise<TariffAudience> {
    const [services, scheduled_services] = await Promise.all([
      this.services.countByTariff(id),
      isRepriced ? this.services.countScheduled(id) : undefined,
    ]);
    const linked = tariffs.filter(
      ({ next, children, deleted }) =>
        !deleted && (next === id || children?.some(({ service_id }) => service_id === id)),
    );
    return { services, scheduled_services, linked_tariffs: linked.map(({ service_id }) => service_id) };
  }

  /** A bundle is provisioned through any of its categories. */
  async getProvisioning(
    context: ReadContext,
    tariff: StoredTariff,
    tariffs: StoredTariff[],
  ): Promise<Provisioning> {
    const children = tariffs.filter((each) =>
      tariff.children?.some(({ service_id }) => service_id === each.service_id),
    );
    const categories: (string | null)[] = [];
    for (const { category } of [tariff, ...children])
      if ((await this.events.listCreateEvents(category)).length > 0) categories.push(category);
    if (categories.length === 0) return 'none';
    const rules = await context.readSource('provisioning', this.installation.getCategoryRules(categories));
    if (!rules.ok) return 'unknown';
    const expectations = categories
      .filter((category) => !MESSAGE_ONLY_EVIDENCE.has(rules.value.getEvidence(category)))
      .map((category) => rules.value.expectsAccount(category));
    if (expectations.length === 0) return 'none';
    if (expectations.includes(true)) return 'panel_account';
    return expectations.includes(null) ? 'unknown' : 'other_product';
  }

  /** SHM then ignores `allow_to_order`, and sells the template's tariffs unless they are deleted. */
  async hasPriceListTemplate(): Promise<boolean> {
    return Boolean(await this.config.getPriceListTemplateId());
  }
}

export function describeAudience(
  audience: TariffAudience,
  isRepriced: boolean,
  isWithdrawn: boolean,
): string[] {
  const { services, scheduled_services, linked_tariffs } = audience;
  return [
    isRepriced &&
      `The price reaches new orders, and the ${scheduled_services} service(s) whose next is this tariff. The other services among the ${services} on it keep their price, since a renewal copies the last withdrawal's. To move them, run job_create with service_lifecycle schedule_change over a segment.`,
    isWithdrawn &&
      `Customers can no longer order it. Its ${services} service(s) keep renewing, and scheduled changes to it still happen.`,
    (isRepriced || isWithdrawn) &&
      linked_tariffs.length > 0 &&
      `Orders of service_id=${linked_tariffs.join(', ')} lead to it, as their next tariff or their child.`,
  ].filter((effect) => effect !== false);
}
