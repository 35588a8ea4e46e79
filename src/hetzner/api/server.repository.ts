import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute, type RouteRequest } from '../../upstream/route.js';
import { mapNotFoundToNull } from '../../upstream/upstream-error.js';
import { createFieldSchema, createPageSchema, HetznerClient, type PagedRows } from './hetzner.client.js';
import { PRICED_TYPE } from './pricing.repository.js';
import { NAMED_RESOURCE } from './resource.schema.js';

/** `blocked` means blocked for abuse. The `ip` of IPv6 is a /64. */
const PUBLIC_IP = z.object({ id: z.int().optional(), ip: z.string(), blocked: z.boolean() }).nullable();
const BYTES = z.number().nullable();

export const SERVER = NAMED_RESOURCE.extend({
  status: z.string(),
  created: z.string(),
  public_net: z.object({
    ipv4: PUBLIC_IP,
    ipv6: PUBLIC_IP,
    floating_ips: z.array(z.int()),
    firewalls: z.array(z.object({ id: z.int(), status: z.string().optional() })).optional(),
  }),
  private_net: z.array(z.object({ network: z.int().optional(), ip: z.string().optional() })),
  server_type: PRICED_TYPE.extend({ cores: z.number(), memory: z.number(), disk: z.number() }),
  location: NAMED_RESOURCE,
  image: z.object({ id: z.int(), name: z.string().nullable() }).nullable(),
  primary_disk_size: z.number(),
  rescue_enabled: z.boolean(),
  locked: z.boolean(),
  /** Null when backups are off. */
  backup_window: z.string().nullable(),
  outgoing_traffic: BYTES,
  ingoing_traffic: BYTES,
  included_traffic: BYTES,
  protection: z.object({ delete: z.boolean(), rebuild: z.boolean() }),
  labels: z.record(z.string(), z.string()),
  volumes: z.array(z.int()).optional(),
});

export type HetznerServer = z.infer<typeof SERVER>;

const LIST_SERVERS = defineRoute('GET /servers', createPageSchema('servers', SERVER));
const GET_SERVER = defineRoute('GET /servers/{id}', createFieldSchema('server', SERVER));

@Injectable()
export class HetznerServerRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(label_selector?: string): Promise<HetznerServer[]> {
    return this.client.listAllRows(LIST_SERVERS, { query: { label_selector } });
  }

  listServers(query: RouteRequest['query']): Promise<PagedRows<HetznerServer>> {
    return this.client.listRows(LIST_SERVERS, { query });
  }

  findById(id: number): Promise<HetznerServer | null> {
    return mapNotFoundToNull(this.client.callRoute(GET_SERVER, { params: { id } }));
  }

  async findByName(name: string): Promise<HetznerServer | null> {
    const servers = await this.client.listAllRows(LIST_SERVERS, { query: { name } });
    return servers.find((server) => server.name.toLowerCase() === name.toLowerCase()) ?? null;
  }
}

/** The server's public addresses, including floating IPs. An IPv6 address is a range in CIDR notation. */
export function listPublicAddresses(
  { public_net }: HetznerServer,
  floatingIps: { id: number; ip: string }[],
): string[] {
  const floating = floatingIps.filter(({ id }) => public_net.floating_ips.includes(id));
  return [public_net.ipv4, public_net.ipv6, ...floating].flatMap((address) => address?.ip ?? []);
}
