import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createPageSchema, HetznerClient } from './hetzner.client.js';
import { IP, IP_PTR_RECORDS, NAMED_RESOURCE, type PtrRecord } from './resource.schema.js';

const PRIMARY_IP = IP.extend({
  assignee_id: z.int().nullable(),
  auto_delete: z.boolean(),
  location: NAMED_RESOURCE,
});

export type PrimaryIp = z.infer<typeof PRIMARY_IP>;

const LIST_PRIMARY_IPS = defineRoute('GET /primary_ips', createPageSchema('primary_ips', PRIMARY_IP));
const LIST_PTR_RECORDS = defineRoute('GET /primary_ips', createPageSchema('primary_ips', IP_PTR_RECORDS));

@Injectable()
export class PrimaryIpRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<PrimaryIp[]> {
    return this.client.listAllRows(LIST_PRIMARY_IPS);
  }

  async listPtrRecords(): Promise<PtrRecord[]> {
    return (await this.client.listAllRows(LIST_PTR_RECORDS)).flatMap(({ dns_ptr }) => dns_ptr);
  }
}
