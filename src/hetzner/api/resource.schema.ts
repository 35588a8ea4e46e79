import * as z from 'zod';

/** A resource of any type. */
export const ANY_RESOURCE = z.looseObject({ id: z.union([z.int(), z.string()]) });

export const NAMED_RESOURCE = z.object({ id: z.int(), name: z.string() });

export const SERVER_REFERENCE = z.object({ server: z.object({ id: z.int() }).nullish() });

/** A target of a firewall or load balancer. */
export const TARGET = SERVER_REFERENCE.extend({
  type: z.string(),
  label_selector: z.object({ selector: z.string() }).nullish(),
});

/** The fields that primary and floating IPs share. */
export const IP = NAMED_RESOURCE.extend({
  ip: z.string(),
  type: z.string(),
  blocked: z.boolean(),
  created: z.string(),
});

const PTR_RECORD = z.object({ ip: z.string(), dns_ptr: z.string().nullable() });

/** The projection of a primary or floating IP for reverse DNS lookups. */
export const IP_PTR_RECORDS = z.object({ id: z.int(), dns_ptr: z.array(PTR_RECORD) });

export type AnyResource = z.infer<typeof ANY_RESOURCE>;
export type PtrRecord = z.infer<typeof PTR_RECORD>;
