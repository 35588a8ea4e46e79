import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { PRICED_TYPE } from './pricing.repository.js';
import { NAMED_RESOURCE, SERVER_REFERENCE, TARGET } from './resource.schema.js';

const LOAD_BALANCER = NAMED_RESOURCE.extend({
  created: z.string(),
  location: NAMED_RESOURCE,
  load_balancer_type: PRICED_TYPE,
  targets: z.array(TARGET.extend({ targets: z.array(SERVER_REFERENCE).nullish() })),
  outgoing_traffic: z.number().nullable(),
  included_traffic: z.number().nullable(),
});

export type LoadBalancer = z.infer<typeof LOAD_BALANCER>;

const LIST_LOAD_BALANCERS = defineRoute(
  'GET /load_balancers',
  createPageSchema('load_balancers', LOAD_BALANCER),
);

@Injectable()
export class LoadBalancerRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<LoadBalancer[]> {
    return this.client.listAllRows(LIST_LOAD_BALANCERS);
  }
}
