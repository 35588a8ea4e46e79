import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { mapNotFoundToNull } from '../../upstream/upstream-error.js';
import { createFieldSchema, createPageSchema, HetznerClient } from './hetzner.client.js';
import { NAMED_RESOURCE } from './resource.schema.js';

const ZONE = NAMED_RESOURCE.extend({
  mode: z.string(),
  ttl: z.number(),
  authoritative_nameservers: z.object({ delegation_status: z.string().optional() }),
});

const RECORD_SET = z.object({
  /** Relative to the zone, whose apex is `@`. */
  name: z.string(),
  type: z.string(),
  ttl: z.number().nullable(),
  protection: z.object({ change: z.boolean() }),
  records: z.array(z.object({ value: z.string(), comment: z.string().nullish() })),
});

export type Zone = z.infer<typeof ZONE>;
export type RecordSet = z.infer<typeof RECORD_SET>;

/** The path parameters of a record set. */
export type RecordSetKey = Record<'id_or_name' | 'rr_name' | 'rr_type', string>;

const LIST_ZONES = defineRoute('GET /zones', createPageSchema('zones', ZONE));
const LIST_RECORD_SETS = defineRoute(
  'GET /zones/{id_or_name}/rrsets',
  createPageSchema('rrsets', RECORD_SET),
);
const GET_RECORD_SET = defineRoute(
  'GET /zones/{id_or_name}/rrsets/{rr_name}/{rr_type}',
  createFieldSchema('rrset', RECORD_SET),
);

@Injectable()
export class ZoneRepository {
  constructor(private readonly client: HetznerClient) {}

  listAll(): Promise<Zone[]> {
    return this.client.listAllRows(LIST_ZONES);
  }

  /** Only a zone in primary mode has record sets. */
  listRecordSets(zoneName: string, types: string[]): Promise<RecordSet[]> {
    return this.client.listAllRows(LIST_RECORD_SETS, {
      params: { id_or_name: zoneName },
      query: { type: types },
    });
  }

  findRecordSet(key: RecordSetKey): Promise<RecordSet | null> {
    return mapNotFoundToNull(this.client.callRoute(GET_RECORD_SET, { params: key }));
  }
}
