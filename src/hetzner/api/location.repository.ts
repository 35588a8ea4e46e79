import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { NAMED_RESOURCE } from './resource.schema.js';

const LOCATION = NAMED_RESOURCE.extend({ country: z.string(), city: z.string() });

export type Location = z.infer<typeof LOCATION>;

const LIST_LOCATIONS = defineRoute('GET /locations', createPageSchema('locations', LOCATION));

@Injectable()
export class LocationRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<Location[]> {
    return this.client.listAllRows(LIST_LOCATIONS);
  }
}
