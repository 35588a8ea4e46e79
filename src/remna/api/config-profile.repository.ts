import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { inboundSchema } from './node.schema.js';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

const xrayConfigSchema = z.record(z.string(), z.unknown());

const configProfileSchema = z.object({
  uuid: z.string(),
  name: z.string(),
  /** Holds private keys and passwords anywhere: compare it, never return it. */
  config: xrayConfigSchema,
  inbounds: z.array(inboundSchema),
  nodes: z.array(z.object({ uuid: z.string(), name: z.string() })),
});

const LIST_PROFILES = definePanelRoute(
  'GET /api/config-profiles',
  createListSchema('configProfiles', configProfileSchema),
);
const GET_COMPUTED_CONFIG = definePanelRoute(
  'GET /api/config-profiles/{uuid}/computed-config',
  z.object({ config: xrayConfigSchema }),
);

export type XrayConfig = z.infer<typeof xrayConfigSchema>;
export type ConfigProfile = z.infer<typeof configProfileSchema>;

@Injectable()
export class ConfigProfileRepository {
  constructor(private readonly remna: RemnaClient) {}

  listProfiles(): Promise<ConfigProfile[]> {
    return this.remna.call(LIST_PROFILES);
  }

  /** The config with its snippets expanded. The panel silently drops a reference to a missing snippet. */
  async getComputedConfig(uuid: string): Promise<XrayConfig> {
    return (await this.remna.call(GET_COMPUTED_CONFIG, { params: { uuid } })).config;
  }
}
