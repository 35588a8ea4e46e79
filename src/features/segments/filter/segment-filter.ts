import { SERVICE_STATUSES } from '../../../shm/api/service.schema.js';
import type { ArgumentType } from '../../../toolkit/arguments/input-schema.js';
import { Arg, argType } from '../../../toolkit/index.js';
import { EVIDENCE_KINDS, type EvidenceKind } from '../../abuse/suspects/abuse-report.schema.js';
import { type Bucket, BUCKETS } from '../../reconciliation/scan/finding.js';

const OPTIONAL = { optional: true };

/** Models send false for keys that they do not mean to use, so it must not select the complement. */
const TRUE_ONLY: ArgumentType = {
  ...argType.boolean,
  expected: 'true, or omitted; for the complement use not_in_segment',
  isValid: (value) => value === true,
};

/** Keeps a long `enum`, or the bounds of a list, out of the listing. An error still names them. */
function withSchema(type: ArgumentType, schema: ArgumentType['schema']): ArgumentType {
  return { ...type, schema };
}

function createIdList(max: number): ArgumentType {
  return withSchema(argType.listOf(argType.id, { min: 1, max }), {
    type: 'array',
    items: { type: 'integer' },
  });
}

export const BUCKET_NAME = withSchema(argType.oneOf(BUCKETS), { type: 'string' });

export const ID_KEYS = ['shm_user_ids', 'user_service_ids', 'remna_user_ids'] as const;

export type IdKey = (typeof ID_KEYS)[number];

/** A member must satisfy every key that is present. docs/segments.md defines each. */
export class SegmentFilter {
  @Arg(
    withSchema(argType.listOf(argType.oneOf(SERVICE_STATUSES), { min: 1 }), {
      type: 'array',
      items: { type: 'string' },
    }),
    {
      ...OPTIONAL,
      description: 'ACTIVE, BLOCK…',
    },
  )
  service_status?: string[];

  @Arg(argType.text(), { ...OPTIONAL, description: 'Name or id' })
  tariff?: string;

  @Arg(withSchema(argType.integer({ min: 1, max: 366 }), { type: 'integer' }), OPTIONAL)
  expiring_within_days?: number;

  @Arg(argType.dateTime, OPTIONAL)
  lapsed_from?: string;

  @Arg(argType.dateTime, OPTIONAL)
  lapsed_to?: string;

  @Arg(TRUE_ONLY, OPTIONAL)
  trial_without_payment?: true;

  @Arg(withSchema(argType.number({ min: -1e12, max: 1e12 }), { type: 'number' }), OPTIONAL)
  balance_min?: number;

  @Arg(withSchema(argType.number({ min: -1e12, max: 1e12 }), { type: 'number' }), OPTIONAL)
  balance_max?: number;

  @Arg(argType.dateTime, OPTIONAL)
  registered_from?: string;

  @Arg(argType.dateTime, OPTIONAL)
  registered_to?: string;

  @Arg(argType.text(), OPTIONAL)
  squad?: string;

  @Arg(argType.text(), OPTIONAL)
  tag?: string;

  @Arg(argType.text(), { ...OPTIONAL, description: 'Name or UUID' })
  used_node?: string;

  @Arg(argType.dateTime, OPTIONAL)
  used_from?: string;

  @Arg(argType.dateTime, OPTIONAL)
  used_to?: string;

  @Arg(TRUE_ONLY, OPTIONAL)
  never_connected?: true;

  @Arg(BUCKET_NAME, { ...OPTIONAL, description: 'Of sync_audit' })
  audit_bucket?: Bucket;

  @Arg(argType.uuid, OPTIONAL)
  scan_id?: string;

  @Arg(withSchema(argType.oneOf(EVIDENCE_KINDS), { type: 'string' }), {
    ...OPTIONAL,
    description: 'Evidence kind in abuse_report',
  })
  abuse_finding?: EvidenceKind;

  @Arg(createIdList(10_000), OPTIONAL)
  shm_user_ids?: number[];

  @Arg(createIdList(10_000), OPTIONAL)
  user_service_ids?: number[];

  @Arg(createIdList(1000), OPTIONAL)
  remna_user_ids?: number[];

  @Arg(argType.uuid, OPTIONAL)
  in_segment?: string;

  @Arg(argType.uuid, OPTIONAL)
  not_in_segment?: string;
}

export type FilterKey = keyof SegmentFilter;

export function hasAnyKey(filter: SegmentFilter, keys: readonly FilterKey[]): boolean {
  return keys.some((key) => filter[key] !== undefined);
}
