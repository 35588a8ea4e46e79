import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { toAccountSubject } from '../../../remna/domain/user-edits/user-edit-effects.js';
import { Settings } from '../../../settings/settings.js';
import type { Client } from '../../../shm/api/client.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { createClientSubject, createServiceSubject } from '../../../shm/domain/subjects.js';
import { paginateRows, type ReadContext, toListing, ToolError } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { ServiceLinkResolver } from '../../identity/link/service-link-resolver.js';
import { ClientFinder } from '../../identity/lookup/client-finder.js';
import { BillingEventReader } from './billing-event-reader.js';
import type { ClientTimeline, TimelineEvent } from './client-timeline.schema.js';
import { EventCollector } from './event-collector.js';
import { ACTION_SOURCE, OperatorEventReader } from './operator-event-reader.js';
import { PanelEventReader } from './panel-event-reader.js';

@Injectable()
export class ClientTimelineService {
  constructor(
    private readonly settings: Settings,
    private readonly finder: ClientFinder,
    private readonly services: ServiceRepository,
    private readonly links: ServiceLinkResolver,
    private readonly billingEvents: BillingEventReader,
    private readonly panelEvents: PanelEventReader,
    private readonly operatorEvents: OperatorEventReader,
  ) {}

  async readTimeline(context: ReadContext, query: string, pageRequest: PageRequest): Promise<ClientTimeline> {
    const client = await this.requireClient(context, query);
    const collector = new EventCollector(context);
    if (client.created) collector.addEvents([{ at: client.created, type: 'registration' }]);
    await Promise.all([
      this.collectServiceEvents(collector, client),
      this.billingEvents.collectLedgerEvents(collector, client.user_id),
      this.billingEvents.collectTaskEvents(collector, client.user_id),
      this.operatorEvents.collectMessageEvents(collector, client.user_id),
    ]);
    return {
      shm_user_id: client.user_id,
      incomplete_sources: collector.listIncompleteSources(),
      events: toListing(paginateRows(collector.listEvents(), pageRequest), pageRequest),
    };
  }

  /** The messages omit `query`, which may be a subscription link. */
  private async requireClient(context: ReadContext, query: string): Promise<Client> {
    const { matches, total, complete } = await this.finder.identifyClient(context, query);
    const [match] = matches;
    if (match?.matchedBy && total === 1) {
      if (!complete)
        context.addWarning(
          'identity_partial',
          'Not every source could be searched, so another client may match too.',
        );
      return match.client;
    }
    if (match) {
      const ids = matches.map(({ client }) => `#${client.user_id}`).join(', ');
      const problem = match.matchedBy ? `matches ${total} clients` : 'has only similar matches';
      throw new ToolError('invalid_input', `query ${problem}: ${ids}`, {
        remedy: 'client_resolve describes them. Call again with query=#<user_id>.',
      });
    }
    const [failure] = context.degraded;
    if (complete || !failure) throw new ToolError('target_not_found', 'No SHM client matches query');
    throw new ToolError('precondition_failed', `query could not be resolved: ${failure.error}`, {
      remedy: failure.remedy,
    });
  }

  /** The events that are found through the client's services and their accounts. */
  private async collectServiceEvents(collector: EventCollector, client: Client): Promise<void> {
    const services = await collector.readSource('orders', this.services.listByClientId(client.user_id));
    const accounts = await this.listAccounts(collector, services);
    collector.addEvents((services ?? []).flatMap(listOrderEvents));
    await Promise.all([
      this.panelEvents.collectDeviceEvents(collector, accounts),
      this.panelEvents.collectOutageEvents(collector, accounts),
      this.operatorEvents.collectActionEvents(collector, [
        createClientSubject(client),
        ...(services ?? []).map(createServiceSubject),
        ...accounts.map(toAccountSubject),
      ]),
    ]);
  }

  private async listAccounts(
    collector: EventCollector,
    services: Service[] | undefined,
  ): Promise<PanelUser[]> {
    if (!services) collector.markIncomplete(ACTION_SOURCE);
    if (!this.settings.hasBackend('remna')) {
      collector.context.addWarning(
        'remna_absent',
        'No panel is configured, so no device or outage is listed.',
      );
      return [];
    }
    const links = await this.links.resolveLinks(collector.context, services ?? []);
    if (!services || links.some(({ accounts }) => !accounts))
      collector.markIncomplete('devices', 'outages', ACTION_SOURCE);
    return uniqBy(
      links.flatMap(({ accounts = [] }) => accounts),
      ({ id }) => id,
    );
  }
}

function listOrderEvents({ created, parent, user_service_id, name }: Service): TimelineEvent[] {
  return created && !parent ? [{ at: created, type: 'order', user_service_id, tariff: name }] : [];
}
