import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { NAMED_RESOURCE } from './resource.schema.js';
import type { HetznerServer } from './server.repository.js';

const VOLUME = NAMED_RESOURCE.extend({
  size: z.number(),
  /** Hetzner is retiring this field; see `findVolumeServerId`. */
  server: z.int().nullish(),
  location: NAMED_RESOURCE,
  created: z.string(),
});

export type Volume = z.infer<typeof VOLUME>;

const LIST_VOLUMES = defineRoute('GET /volumes', createPageSchema('volumes', VOLUME));

@Injectable()
export class VolumeRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<Volume[]> {
    return this.client.listAllRows(LIST_VOLUMES);
  }
}

/** The id of the server that has `volume`, null when it is detached, or undefined when neither side reports it. */
export function findVolumeServerId(
  volume: Pick<Volume, 'id' | 'server'>,
  servers: HetznerServer[],
): number | null | undefined {
  if (volume.server !== undefined) return volume.server;
  const server = servers.find(({ volumes }) => volumes?.includes(volume.id));
  return server?.id ?? (servers.every(({ volumes }) => volumes) ? null : undefined);
}
