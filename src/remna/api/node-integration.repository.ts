import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

// The config is free-form and holds credentials, so only the names of its sections are kept.
const integrationSchema = z
  .object({
    uuid: z.string(),
    name: z.string(),
    description: z.string().nullable(),
    config: z.record(z.string(), z.unknown()),
  })
  .transform(({ config, ...fields }) => ({ ...fields, configSections: Object.keys(config) }));

const LIST_INTEGRATIONS = definePanelRoute(
  'GET /api/node-integrations',
  createListSchema('nodeIntegrations', integrationSchema),
);

export const NODE_INTEGRATION = z.lazy(() =>
  integrationSchema.in.omit({ config: true }).extend({ configSections: z.array(z.string()) }),
);

export type NodeIntegration = z.infer<typeof NODE_INTEGRATION>;

@Injectable()
export class NodeIntegrationRepository {
  constructor(private readonly remna: RemnaClient) {}

  listIntegrations(): Promise<NodeIntegration[]> {
    return this.remna.call(LIST_INTEGRATIONS);
  }
}
