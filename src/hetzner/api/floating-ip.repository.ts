import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { IP, IP_PTR_RECORDS, NAMED_RESOURCE, type PtrRecord } from './resource.schema.js';

const FLOATING_IP = IP.extend({ server: z.int().nullable(), home_location: NAMED_RESOURCE });

export type FloatingIp = z.infer<typeof FLOATING_IP>;

const LIST_FLOATING_IPS = defineRoute('GET /floating_ips', createPageSchema('floating_ips', FLOATING_IP));
const LIST_PTR_RECORDS = defineRoute('GET /floating_ips', createPageSchema('floating_ips', IP_PTR_RECORDS));

@Injectable()
export class FloatingIpRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<FloatingIp[]> {
    return this.client.listAllRows(LIST_FLOATING_IPS);
  }

  async listPtrRecords(): Promise<PtrRecord[]> {
    return (await this.client.listAllRows(LIST_PTR_RECORDS)).flatMap(({ dns_ptr }) => dns_ptr);
  }
}
