import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import {
  CATALOG_PAGE,
  CATALOG_SECTIONS,
  type CatalogPage,
  type CatalogSection,
} from '../../domain/catalog/catalog.schema.js';
import { CatalogService } from '../../domain/catalog/catalog.service.js';

class CatalogReadInput {
  @Arg(argType.oneOf(CATALOG_SECTIONS), { description: 'order: on sale; services: all' })
  section: CatalogSection = 'order';

  @Arg(argType.id, { optional: true })
  service_id?: number;

  @Arg(argType.limit(500))
  limit = 100;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'catalog_read',
  description:
    "SHM's tariffs at list price, their parts, categories and events. A period of 1.05 is a month and five days.",
  input: CatalogReadInput,
  output: CATALOG_PAGE,
  backends: ['shm'],
  toolset: 'billing',
  bots: 'concerns-no-customer',
})
export class CatalogReadTool implements ToolHandler<CatalogReadInput> {
  constructor(private readonly catalog: CatalogService) {}

  handleCall(input: CatalogReadInput, call: ToolCall): Promise<CatalogPage> {
    return this.catalog.readSection(call, input);
  }
}
