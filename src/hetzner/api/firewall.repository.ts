import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { NAMED_RESOURCE, SERVER_REFERENCE, TARGET } from './resource.schema.js';

export const FIREWALL = NAMED_RESOURCE.extend({
  rules: z.array(
    z.object({
      direction: z.string(),
      protocol: z.string(),
      /** One port, a range such as `1024-5000`, or `any`. */
      port: z.string().nullish(),
      source_ips: z.array(z.string()).default([]),
      destination_ips: z.array(z.string()).default([]),
    }),
  ),
  applied_to: z.array(TARGET.extend({ applied_to_resources: z.array(SERVER_REFERENCE).nullish() })),
});

export type Firewall = z.infer<typeof FIREWALL>;

const LIST_FIREWALLS = defineRoute('GET /firewalls', createPageSchema('firewalls', FIREWALL));

@Injectable()
export class FirewallRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<Firewall[]> {
    return this.client.listAllRows(LIST_FIREWALLS);
  }

  async findByName(name: string): Promise<Firewall | null> {
    const firewalls = await this.client.listAllRows(LIST_FIREWALLS, { query: { name } });
    return firewalls.find((firewall) => firewall.name === name) ?? null;
  }
}

/** Includes the servers that a label selector matches. */
export function listFirewallServerIds({ applied_to }: Pick<Firewall, 'applied_to'>): number[] {
  return applied_to
    .flatMap((target) => [target, ...(target.applied_to_resources ?? [])])
    .flatMap(({ server }) => server?.id ?? []);
}
