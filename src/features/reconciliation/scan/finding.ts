import * as z from 'zod';
import type { ServiceKey } from '../../../shm/domain/installation/username-mapper.js';
import { markPersonal } from '../../../toolkit/index.js';

/** The buckets that compare an account's settings. A scan that an earlier release stored has none of them. */
export const SETTING_BUCKETS = ['staleStoredLink', 'noSquad', 'limitMismatch'] as const;

export const BUCKETS = [
  'missingPanelUser',
  'statusMismatch',
  'activeButUnpaid',
  'blockedButActiveInPanel',
  'expiryDrift',
  'duplicatePanelUser',
  'quotaExhausted',
  'unlistedService',
  'orphanPanelUser',
  'unlinkable',
  ...SETTING_BUCKETS,
] as const;

export type Bucket = (typeof BUCKETS)[number];

/** The buckets that an edit of the account's status or expiry repairs. */
export const REPAIRABLE_BUCKETS = [
  'statusMismatch',
  'activeButUnpaid',
  'blockedButActiveInPanel',
  'expiryDrift',
] as const satisfies Bucket[];

export type RepairableBucket = (typeof REPAIRABLE_BUCKETS)[number];

export const LIKELY_CAUSES = [
  'account_deleted',
  'never_provisioned',
  'billing_overdue',
  'renewal_not_delivered',
  'disabled_in_panel',
  'removal_not_delivered',
  'block_not_delivered',
  'provisioned_before_payment',
  'extended_in_panel',
  'client_block_keeps_services',
  'prefix_changed',
  'traffic_used_up',
  'service_deleted',
  'client_deleted',
  'created_by_hand',
  'revoked_without_relink',
  'recreated_without_relink',
  'squad_not_assigned',
  'limits_edited_or_tariff_changed',
] as const;

export type LikelyCause = (typeof LIKELY_CAUSES)[number];

/** Which keys a row has depends on its bucket. */
export const FINDING_ROW = z.lazy(() => {
  const account = z.object({ id: z.number(), username: markPersonal(z.string()), status: z.string() });
  const limits = z
    .object({
      trafficLimitBytes: z.number(),
      trafficLimitStrategy: z.string(),
      hwidDeviceLimit: z.number().nullable(),
    })
    .partial();
  const payment = z.object({ date: z.string(), money: z.number(), pay_system_id: z.string().nullable() });
  return account
    .extend({
      user_service_id: z.number(),
      user_id: z.number().nullable(),
      telegramId: markPersonal(z.number()).nullable(),
      expectedUsername: z.string(),
      accounts: z.array(account),
      shmStatus: z.string(),
      panelStatus: z.string(),
      shmExpire: z.string().nullable(),
      panelExpire: z.string().nullable(),
      driftSeconds: z.number(),
      matchedBy: z.enum(['user_id', 'telegram_id']),
      limits,
      usual_limits: limits.describe("Those of most of its tariff's accounts"),
      last_payment: z.union([payment, z.literal('none')]).nullable(),
      likely_cause: z.enum(LIKELY_CAUSES).nullable(),
    })
    .partial();
});

export interface Finding {
  bucket: Bucket;
  /** The key for a recheck: a service's id, or the username of an account without a service. */
  subject: number | string;
  row: z.infer<typeof FINDING_ROW>;
}

/** For a finding about a service. */
export function toServiceKey({ row }: Finding): ServiceKey {
  return { user_id: Number(row.user_id), user_service_id: Number(row.user_service_id) };
}
