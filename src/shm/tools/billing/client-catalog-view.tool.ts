import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { CLIENT_CATALOG, type ClientCatalog } from '../../domain/catalog/catalog.schema.js';
import { ClientCatalogService } from '../../domain/catalog/client-catalog.service.js';

class ClientCatalogViewInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.id, { optional: true })
  service_id?: number;

  @Arg(argType.limit(500), { description: 'Promo codes' })
  limit = 100;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'client_catalog_view',
  description:
    'What one client may order and would pay after discount and bonus, beside the catalogue. Not renewal prices.',
  input: ClientCatalogViewInput,
  output: CLIENT_CATALOG,
  backends: ['shm'],
  toolset: 'billing',
  bots: { client: 'shm_user_id' },
})
export class ClientCatalogViewTool implements ToolHandler<ClientCatalogViewInput> {
  constructor(private readonly catalog: ClientCatalogService) {}

  handleCall(input: ClientCatalogViewInput, call: ToolCall): Promise<ClientCatalog> {
    return this.catalog.readClientCatalog(call, input);
  }
}
