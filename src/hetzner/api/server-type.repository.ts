import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { NAMED_RESOURCE } from './resource.schema.js';

const SERVER_TYPE = NAMED_RESOURCE.extend({
  disk: z.number(),
  architecture: z.string(),
  storage_type: z.string().optional(),
  locations: z
    .array(z.object({ name: z.string(), deprecation: z.object({ unavailable_after: z.string() }).nullish() }))
    .default([]),
});

export type ServerType = z.infer<typeof SERVER_TYPE>;

const LIST_SERVER_TYPES = defineRoute('GET /server_types', createPageSchema('server_types', SERVER_TYPE));

@Injectable()
export class ServerTypeRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<ServerType[]> {
    return this.client.listAllRows(LIST_SERVER_TYPES);
  }
}
