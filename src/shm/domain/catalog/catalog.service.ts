import { Injectable } from '@nestjs/common';
import { differenceBy } from 'es-toolkit';
import { paginateRows, type ReadContext, ToolError, toPaging } from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { EventRepository } from '../../api/event.repository.js';
import { type Tariff, TariffRepository } from '../../api/tariff.repository.js';
import type { CatalogPage, CatalogSection } from './catalog.schema.js';

export interface CatalogQuery extends PageRequest {
  section: CatalogSection;
  service_id?: number;
}

@Injectable()
export class CatalogService {
  constructor(
    private readonly tariffs: TariffRepository,
    private readonly events: EventRepository,
  ) {}

  async readSection(context: ReadContext, query: CatalogQuery): Promise<CatalogPage> {
    const { section, service_id, limit, offset } = query;
    if (service_id !== undefined && section !== 'services' && section !== 'children')
      context.addWarning('service_id_ignored', `service_id=${service_id} is ignored for section=${section}.`);
    const pageRequest = { limit, offset };
    const page = await this.fetchPage(context, query, pageRequest);
    return { section, ...toPaging(page, pageRequest), rows: page.rows };
  }

  private async fetchPage(
    context: ReadContext,
    { section, service_id }: CatalogQuery,
    pageRequest: PageRequest,
  ): Promise<Page<CatalogPage['rows'][number]>> {
    if (section === 'order') return paginateRows(await this.listOnSale(context), pageRequest);
    if (section === 'events') return this.events.listEvents(pageRequest);
    if (section === 'categories') return paginateRows(await this.tariffs.listCategories(), pageRequest);
    if (service_id === undefined) {
      if (section === 'children')
        throw new ToolError('invalid_input', 'service_id is required for section=children');
      return this.tariffs.listTariffs(pageRequest);
    }

    const tariff = await this.tariffs.findById(service_id);
    if (!tariff) {
      context.addWarning('service_not_found', `There is no such tariff: service_id=${service_id}.`);
      return paginateRows([], pageRequest);
    }
    return paginateRows(
      section === 'children' ? await this.tariffs.listChildren(service_id) : [tariff],
      pageRequest,
    );
  }

  private async listOnSale(context: ReadContext): Promise<Tariff[]> {
    const [listed, orderable] = await Promise.all([
      this.tariffs.getPriceList(),
      context.readSource('tariffs missing from the price list', this.tariffs.listOrderable()),
    ]);
    const missing = differenceBy(orderable.value ?? [], listed, ({ service_id }) => service_id);
    if (missing.length > 0) {
      context.addWarning(
        'orderable_not_listed',
        `Open to orders but not on this list: ${missing
          .slice(0, 20)
          .map(({ service_id }) => service_id)
          .join(', ')}. See section services.`,
        'SHM leaves out once-only tariffs that the admin has used, and what a price list template omits.',
      );
    }
    return listed;
  }
}
